/* Runs a function in a child process, so that the command survives its crash or timeout. */
#include "cli/cli.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MAX_MESSAGE_SIZE = 1 << 20
};

typedef struct {
    cli_active_pass active_pass;
    bool has_returned, has_succeeded;
    int error_code;
    char message[MAX_MESSAGE_SIZE];
} shared_result;

[[noreturn]] static void run_child(cli_isolated_function *function, void *data,
                                   unsigned timeout_seconds, shared_result *shared)
{
    /* A process group, so that a timeout also ends what the child starts. */
    if (timeout_seconds)
        setpgid(0, 0);
    alarm(timeout_seconds);
    setrlimit(RLIMIT_CORE, &(struct rlimit){});
    cli_redirect_active_pass(&shared->active_pass);
    g_autoptr(GError) error = nullptr;
    shared->has_succeeded = lw_catch_out_of_memory(function, data, &error);
    if (error) {
        shared->error_code = error->code;
        g_strlcpy(shared->message, error->message, sizeof shared->message);
    }
    shared->has_returned = true;
    fflush(nullptr);
    _exit(EXIT_SUCCESS);
}

static char *describe_termination(const cli_active_pass *active_pass, int status)
{
    g_autofree char *cause = !WIFSIGNALED(status)
                                 ? g_strdup_printf("exited with status %d", WEXITSTATUS(status))
                             : WTERMSIG(status) == SIGALRM
                                 ? g_strdup("timed out")
                                 : g_strdup_printf("crashed (%s)", g_strsignal(WTERMSIG(status)));
    if (!*active_pass->pass_name)
        return g_strconcat("the process ", cause, nullptr);
    return g_strdup_printf("pass %s %s on @%s", active_pass->pass_name, cause,
                           active_pass->function_name);
}

bool cli_run_isolated(cli_isolated_function *function, void *data, unsigned timeout_seconds,
                      cli_outcome *outcome, GError **error)
{
    shared_result *shared =
        mmap(nullptr, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        return lw_fail(error, LW_ERROR_TOOL, "cannot map shared memory: %s", g_strerror(errno));
    fflush(nullptr);
    signal(SIGCHLD, SIG_DFL); /* if it is ignored, there is no status to wait for */
    pid_t child = fork();
    if (child == 0)
        run_child(function, data, timeout_seconds, shared);
    int status = 0;
    bool has_run =
        (child > 0 && waitpid(child, &status, 0) == child) ||
        lw_fail(error, LW_ERROR_TOOL, "cannot run a child process: %s", g_strerror(errno));
    bool has_timed_out = WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM;
    if (has_timed_out)
        kill(-child, SIGKILL);
    *outcome = (cli_outcome){
        .kind = shared->has_succeeded  ? CLI_SUCCEEDED
                : shared->has_returned ? CLI_FAILED
                : has_timed_out        ? CLI_TIMED_OUT
                                       : CLI_CRASHED,
        .error_code = shared->error_code,
        .active_pass = shared->active_pass,
        .message = shared->has_returned ? g_strdup(shared->message)
                                        : describe_termination(&shared->active_pass, status),
    };
    munmap(shared, sizeof *shared);
    return has_run;
}
