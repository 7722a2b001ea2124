#include "readers/perf/health.h"

enum {
	// Ending a small process takes less than this.
	LONGEST_EXIT_NS = 2000000,
};

void health_read_loss(struct health *health, const struct item *item,
		      struct cursor *in)
{
	uint64_t *sum = &health->lost_by_hardware;

	if (item->type == RECORD_LOST) {
		cursor_skip(in, sizeof(uint64_t));
		sum = &health->lost_records;
	} else if (item->misc & MISC_LOST_TO_FILTER) {
		return;
	} else if (!item->time_ns) {
		sum = &health->lost_in_all;
	}
	*sum = add_saturating(*sum, cursor_u64(in));
}

void health_loading(struct health *health, struct perf_process *process)
{
	if (!process->is_starting)
		return;
	health->startup_kernel_samples += process->kernel_samples;
	process->kernel_samples = 0;
}

void health_exec(struct perf_process *process)
{
	process->is_starting = true;
	process->kernel_samples = 0;
}

void health_exit(struct health *health, struct perf_process *process,
		 uint64_t time_ns)
{
	if (time_ns - process->kernel_since_ns <= LONGEST_EXIT_NS)
		health->startup_kernel_samples += process->kernel_samples;
	process->kernel_samples = 0;
}

void health_report(const struct health *health, struct facts *facts_out)
{
	// The closing sum repeats what was reported on the way. Newer kernels
	// add to it the missed ticks that they have made up for.
	const uint64_t in_all = health->lost_in_all -
				MIN(health->lost_in_all, health->made_up_ticks);

	fact_set(facts_out, FACT_LOST,
		 add_saturating(MAX(health->lost_records, in_all),
				health->lost_by_hardware));
	fact_set(facts_out, FACT_STARTUP_KERNEL_SAMPLES,
		 health->startup_kernel_samples);
	if (health->sampled_births)
		fact_set(facts_out, FACT_SAMPLED_BIRTHS,
			 health->sampled_births);
}
