// Runtime code by the names of its functions.
#include <limits.h>
#include <pthread.h>

#include "base/vec.h"
#include "model/runtime.h"

struct name_list {
	unsigned roles;
	// Plain names, with blanks between them. A * at either end stands for
	// any text, and a ~ in front for underscores and dots.
	const char *names;
};

static const struct name_list lists[] = {
	{ ROLE_ROOT, "main MAIN__ *::main" },
	{ ROLE_ROOT | ROLE_ENTRY | ROLE_RESERVED,
	  // A program's start.
	  "_start _start_main __libc_init __libc_start_main "
	  "__libc_start_main_impl __libc_start_call_main "
	  "libc_start_main_stage2 _dl_start_user mainCRTStartup (below* "
	  // A thread's or a coroutine's.
	  "start_thread _pthread_start __pthread_start(void*) __start_thread "
	  "__clone "
	  "__GI___clone clone3 __clone3 __GI___clone3 "
	  "execute_native_thread_routine gomp_thread_start __start_context "
	  "make_fcontext RtlUserThreadStart std::thread::_State_impl* "
	  "java.lang.Thread.run java/lang/Thread.run thread_native_entry "
	  "runtime.goexit runtime.main runtime.mstart runtime.mstart0 "
	  "runtime.rt0_go runtime.clone threadentry" },
	{ ROLE_ROOT | ROLE_ENTRY | ROLE_LIBC_NAME, "clone thread_start" },
	{ ROLE_ROOT | ROLE_RESERVED,
	  "_dl_start __run_exit_handlers runtime.mcall runtime.morestack "
	  "runtime.systemstack" },
	{ ROLE_ROOT | ROLE_KERNEL_ENTRY | ROLE_RESERVED,
	  "ret_from_fork kthread cpu_startup_entry start_kernel" },
	{ ROLE_ENTRY | ROLE_RESERVED,
	  "__tmainCRTStartup BaseThreadInitThunk __kmp_launch_worker "
	  "__kmp_launch_thread __kmp_invoke_task_func __kmp_invoke_microtask "
	  "std::thread::_Invoker::* std::__invoke* "
	  "std::__1::__thread_proxy std::__1::__thread_execute "
	  "std::rt::lang_start* std::panicking::try* std::panic::catch_unwind "
	  "std::sys::backtrace::__rust_begin* std::sys_common::backtrace::* "
	  "core::ops::function::* std::thread::Builder::spawn* "
	  "*::Thread::new::thread_start" },
	{ ROLE_KERNEL_ENTRY | ROLE_RESERVED,
	  "entry_SYSCALL* do_syscall_64 system_call_fastpath tracesys "
	  "asm_exc_* asm_sysvec_* asm_common_interrupt apic_timer_interrupt "
	  "ret_from_intr async_page_fault el0_sync el0t_64_*" },
	{ ROLE_LIBC_LANDMARK,
	  "__libc_start_main __libc_start_main_impl __libc_start_call_main" },
	{ ROLE_STARTUP_WORK,
	  "~libc_start_main ~libc_start_main_impl ~libc_early_init "
	  "~libc_init_first ~libc_setup_tls ~tunables_init ~dl_aux_init "
	  "~dl_non_dynamic_init ~dl_relocate_static_pie ~init_cacheinfo "
	  "~handle_intel ~intel_check_word ~handle_amd ~init_cpu_features "
	  "~run_exit_handlers ~cxa_finalize ~exit" },
	{ ROLE_LOADER_SERVICE | ROLE_RESERVED,
	  "~tls_get_addr ~tls_get_addr_slow ~dl_tlsdesc_return "
	  "~dl_tlsdesc_dynamic ~dl_find_object" },
	{ ROLE_PROFILER | ROLE_RESERVED,
	  "~mcount ~mcount_internal ~mcount_private ~gnu_mcount_nc "
	  "~gprof_mcount ~fentry__ ~moncount ~mcleanup ~profil_count "
	  "~profil_counter ~cyg_profile_func_enter ~cyg_profile_func_exit "
	  "[call-hooks]" },
	{ ROLE_RUNS_ONCE | ROLE_RESERVED,
	  "~frame_dummy ~_init ~_fini ~etext ~data_start ~libc_csu_init "
	  "~libc_csu_fini ~register_tm_clones ~deregister_tm_clones "
	  "~do_global_dtors_aux ~do_global_ctors_aux ~call_gmon_start "
	  "~gmon_start__ ~dl_relocate_static_pie ~stack_chk_fail_local" },
	{ ROLE_UNBLOCKS_SIGNALS | ROLE_RESERVED,
	  "~sigprocmask ~pthread_sigmask ~sigsetmask ~sigrelse "
	  "~thread_sigsetmask ~runtime.rtsigprocmask" },
	{ ROLE_RUNS_ONCE, "std::ctype<char>::do_widen*" },
	{ ROLE_UNBLOCKS_INTERRUPTS,
	  "finish_task_switch* _raw_spin_unlock_irq* __lock_text_start* "
	  "arch_local_irq_restore* arch_local_irq_enable* "
	  "xen_hypercall_xen_version*" },
	{ ROLE_DRAWS_TICKS | ROLE_NOT_LINUX,
	  "runtime.pthread_cond_* runtime.pthread_kill runtime.kevent" },
	{ ROLE_STANDS_FOR_C, "runtime.cgocall runtime._ExternalCode "
			     "runtime._LostExternalCode runtime._System" },
	{ ROLE_NOT_LINUX,
	  "~mcount_private ~chkstk_ms __mingw_* mainCRTStartup "
	  "__tmainCRTStartup runtime.stdcall* ~moncount ~szone_malloc" },
	{ ROLE_SPIN, "~pthread_spin_lock ~sched_yield runtime.procyield "
		     "runtime.osyield SpinPause" },
	{ ROLE_OPENMP_SPIN | ROLE_RESERVED,
	  "gomp_barrier_wait* gomp_team_barrier_wait* "
	  "gomp_simple_barrier_wait* "
	  "gomp_mutex_lock_slow gomp_sem_wait_slow gomp_ptrlock_get_slow "
	  "kmp_flag_* __kmp_wait* __kmp_hardware_timestamp __kmp_yield "
	  "__kmp_x86_pause __kmp_barrier __kmp_fork_barrier __kmp_join_barrier "
	  "__kmp_hyper_barrier_* __kmp_linear_barrier_* __kmp_tree_barrier_* "
	  "__kmp_execute_tasks* *" OPENMP_SPIN_WAIT },
	{ ROLE_MPI_SPIN | ROLE_RESERVED,
	  "opal_progress* ompi_request_default_wait* ompi_request_wait_* "
	  "ompi_sync_wait_mt sync_wait_st mca_btl_vader_component_progress "
	  "mca_btl_vader_check_fboxes mca_btl_sm_component_progress "
	  "mca_pml_ob1_progress ompi_coll_libnbc_progress opal_timer_linux_* "
	  "MPIDI_CH3I_Progress* MPID_Progress_* MPIDI_Progress_* MPIR_Wait* "
	  "MPIDI_progress_test MPIDI_POSIX_progress MPIDI_SHM_progress "
	  "MPIDI_OFI_progress MPID_nem_mpich_blocking_recv ucp_worker_progress "
	  "uct_mm_iface_progress psm2_poll *" MPI_SPIN_WAIT },
	{ ROLE_RESERVED,
	  // C and C++, with the libraries that are all in headers.
	  "__* _IO_* _dl_* _int_* _itoa* _nl_* _Unwind_* _mm_* _mm256_* "
	  "_mm512_* pthread_* std::* boost::* Eigen::* nlohmann::* absl::* "
	  "fmt::* tbb::* "
	  // The C library's insides, as a static program shows them.
	  "sysmalloc malloc_consolidate unlink_chunk tcache_get tcache_put "
	  "tcache_init munmap_chunk msort_with_tmp printf_positional "
	  "str_to_mpn round_and_return new_do_write futex_wait futex_wake "
	  "alloc_perturb free_perturb checked_request2size do_futex_wait .plt* "
	  // The loader's.
	  "dl_main do_lookup_x elf_machine_* elf_dynamic_do_* open_verify "
	  // Fortran, OpenMP and MPI.
	  "_gfortran* _Fortran* for__* GOMP_* gomp_* omp_get_* omp_set_* "
	  "MPI_* PMPI_* MPIR_* MPID* MPIC_* ompi_* opal_* mca_* pmpi_* "
	  // Rust.
	  "hashbrown::* compiler_builtins::* alloc::alloc::* alloc::vec::* "
	  "alloc::raw_vec::* alloc::string::* alloc::str::* alloc::slice::* "
	  "alloc::collections::* alloc::boxed::* alloc::sync::* alloc::rc::* "
	  "alloc::fmt::* core::ops::* core::ptr::* core::iter::* "
	  "core::slice::* "
	  "core::str::* core::fmt::* core::num::* core::cmp::* core::hash::* "
	  "core::mem::* core::option::* core::result::* core::intrinsics::* "
	  "core::sync::* core::cell::* core::char::* core::array::* "
	  "core::convert::* core::clone::* core::hint::* core::panic::* "
	  "core::future::* core::core_arch::* core::f32::* core::f64::* "
	  // Go.
	  "runtime.* runtime/* internal/* syscall.* sync.* sync/* os.* os/* "
	  "io.* io/* bufio.* bytes.* strings.* strconv.* sort.* slices.* "
	  "maps.* "
	  "fmt.* math.* math/* time.* reflect.* regexp.* regexp/* unicode.* "
	  "unicode/* net.* net/* encoding/* crypto/* compress/* hash/* "
	  "container/* context.* errors.* log.* testing.* text/* path/* "
	  "go/* database/sql* golang.org/x/* vendor/golang.org/* type..* "
	  "type:.* "
	  "aeshashbody memeqbody cmpbody indexbytebody "
	  "crosscall2 crosscall_amd64 x_cgo_* _cgo_sys_thread_start "
	  "_cgo_try_pthread_create _cgo_wait_runtime_init_done" },
	{ ROLE_RESERVED | ROLE_VIRTUAL_MACHINE,
	  "System.* Microsoft.* Interop* dynamicClass::* "
	  "java.* java/* Ljava/* javax.* javax/* jdk.* jdk/* Ljdk/* sun.* "
	  "sun/* "
	  "Lsun/* com.sun.* com/sun/* kotlin.* kotlin/* scala.* scala/* "
	  "Interpreter call_stub StubRoutines* JavaCalls::* JavaThread::* "
	  "JavaMain JVM_* Java_java_* Java_sun_* jni_* "
	  "v8::* node::* Builtins_* Builtin:* BytecodeHandler:*" },
	{ ROLE_LIBC_NAME,
	  "malloc calloc realloc free cfree memalign posix_memalign memcpy "
	  "memmove memset memcmp memchr strlen strcmp strncmp strcpy strncpy "
	  "strcat strchr strrchr strstr strdup strtol strtoul strtod strtok "
	  "atoi atof qsort qsort_r bsearch rand random random_r printf fprintf "
	  "sprintf snprintf vfprintf vsnprintf scanf fscanf sscanf puts fputs "
	  "fputc putc putchar fgets fgetc getc getchar getline getdelim fopen "
	  "fclose fread fwrite fflush fseek exp expf log logf log2 log10 pow "
	  "powf sin sinf cos cosf sincos tan tanh atan atan2 sqrt cbrt fmod "
	  "open open64 openat close read write pread pwrite pread64 pwrite64 "
	  "readv writev lseek fsync fdatasync flock fcntl ioctl stat fstat "
	  "mmap mmap64 munmap madvise brk sbrk accept accept4 connect recv "
	  "recvfrom recvmsg send sendto sendmsg select pselect poll ppoll "
	  "epoll_wait epoll_pwait sleep usleep nanosleep clock_nanosleep pause "
	  "sigsuspend sigwait sigtimedwait sched_yield sem_wait sem_timedwait "
	  "fork wait wait4 waitpid waitid system syscall exit _exit "
	  "clock_gettime gettimeofday getaddrinfo check_match call_init "
	  "init_tls mprotect mremap msync mlock munlock socket socketpair "
	  "getsockopt setsockopt getsockname getpeername sendfile epoll_ctl "
	  "sigaction sigprocmask getpid getrusage setitimer lstat fstatat "
	  "ftruncate readlink getcwd opendir readdir closedir dup2 execve "
	  "vfork" },
};

static bool matches(struct span name, struct span pattern)
{
	if (pattern.at[pattern.len - 1] == '*')
		return span_equal(span_first(name, pattern.len - 1),
				  span_first(pattern, pattern.len - 1));
	if (pattern.at[0] == '*')
		return span_equal(
			span_after(name, subtract_saturating(name.len,
							     pattern.len - 1)),
			span_after(pattern, 1));
	if (pattern.at[0] != '~')
		return span_equal(name, pattern);
	while (name.len >= pattern.len && (*name.at == '_' || *name.at == '.'))
		name = span_after(name, 1);
	return span_equal(name, span_after(pattern, 1));
}

struct listed_name {
	struct span pattern;
	unsigned roles;
};

typedef VEC(struct listed_name) listed_name_vec;

// Every function of a profile is looked up, so the patterns are kept by their
// initials. Those that fit any are under '*'.
static listed_name_vec by_initial[UCHAR_MAX + 1];

static unsigned char initial_of(struct span name)
{
	while (name.len > 1 && strchr("~_.", *name.at))
		name = span_after(name, 1);
	return (unsigned char)*name.at;
}

static void index_lists(void)
{
	for (size_t i = 0; i < ARRAY_LEN(lists); i++) {
		for (struct span rest = span_of(lists[i].names); rest.len;) {
			const struct span pattern = span_cut(&rest, ' ');

			vec_push(&by_initial[initial_of(pattern)],
				 { pattern, lists[i].roles });
		}
	}
}

static bool is_listed(struct span name, unsigned roles, unsigned char initial)
{
	vec_each (listed, &by_initial[initial])
		if (listed->roles & roles && matches(name, listed->pattern))
			return true;
	return false;
}

struct span runtime_module_prefix(struct span name)
{
	const size_t len = span_find_last(name, '`') + 1;

	// .NET's generic types end in "`1".
	return span_first(name,
			  len < name.len && is_digit(name.at[len]) ? 0 : len);
}

bool runtime_has_role(struct span name, unsigned roles)
{
	static pthread_once_t indexed = PTHREAD_ONCE_INIT;

	pthread_once(&indexed, index_lists);

	const struct span module = runtime_module_prefix(name);

	name = span_after(name, module.len);
	// On macOS the loader calls main, from a function of a common name.
	if (span_is(name, "start") &&
	    (span_is(module, "dyld`") || span_is(module, "libdyld.dylib`")))
		name = span_of("_start");
	// Neither a symbol's version nor Go's calling convention matters.
	name = span_cut(&name, '@');
	span_drop_end(&name, ".abi0");
	return name.len && (is_listed(name, roles, initial_of(name)) ||
			    is_listed(name, roles, '*'));
}
