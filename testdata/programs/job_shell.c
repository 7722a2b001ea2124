// job_shell STEPS COMMAND...: runs a command as a shell's foreground job on a
// terminal, once it has made the file "begun". Each letter of STEPS is a step:
//   z, c  type Ctrl-Z or Ctrl-C     f  continue the job
//   k     continue only the process whose id is in "begun"
//   d     make the file "done"      w  print how the job stopped or ended
#include <fcntl.h>
#include <pty.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static int begun(void)
{
	FILE *file = fopen("begun", "r");
	int pid = 0;

	if (file) {
		fscanf(file, "%d", &pid);
		fclose(file);
	}
	return pid;
}

int main(int argc, char **argv)
{
	int keyboard, terminal, status;

	if (fork())
		return wait(&status) < 0 || status;
	alarm(60);
	setsid();
	openpty(&keyboard, &terminal, NULL, NULL, NULL);
	ioctl(terminal, TIOCSCTTY, 0);

	const pid_t job = fork();

	if (!job) {
		signal(SIGTTOU, SIG_IGN);
		setpgid(0, 0);
		tcsetpgrp(terminal, getpid());
		for (int number = 1; number < NSIG; number++)
			signal(number, SIG_DFL);
		close(keyboard);
		execvp(argv[2], argv + 2);
		return 1;
	}
	while (!begun())
		usleep(10000);
	for (const char *step = argv[1]; *step; step++) {
		if (*step == 'z' || *step == 'c')
			write(keyboard, *step == 'z' ? "\032" : "\003", 1);
		if (*step == 'f' || *step == 'k')
			kill(*step == 'f' ? -job : begun(), SIGCONT);
		if (*step == 'd')
			close(creat("done", 0600));
		if (*step != 'w' || waitpid(job, &status, WUNTRACED) < 0)
			continue;
		if (WIFSTOPPED(status))
			printf("stopped:%d ", WSTOPSIG(status));
		else if (WIFSIGNALED(status))
			printf("killed:%d\n", status);
		else
			printf("exited:%d\n", WEXITSTATUS(status));
	}
	return 0;
}
