/* A library for LD_PRELOAD that turns the ordinary files of one folder into a board, with the
 * simulated RTL behind them. The driver's back ends for hardware run on it unchanged.
 *
 *     uio                   uio_pdrv_genirq: registers through mmap, and a level interrupt
 *     buffer                u-dma-buf. If dma_coherent holds 0, the file is the processor's cache
 *     sync_for_*            and these move ranges between it and the DRAM
 *     user, h2c, c2h        XDMA's registers and its two engines
 *     events                its interrupt, which reports rising edges
 *
 * STAND_IN names the folder, and STAND_IN_DEFECT may name something that is wrong with the board.
 * The RTL takes the driver's settings. What happens is noted in the folder's file `log`. */
#undef _FILE_OFFSET_BITS /* so that each function below has its own name */
#undef _FORTIFY_SOURCE

#include "stream_machine/architecture.h"
#include "streamfpga/backends.h"

#include <dlfcn.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define REAL(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))

/* test_boards.py has the same numbers. */
#define DRAM_ADDRESS UINT64_C(0x440000000)
enum { DRAM_BYTES = 32 << 20, REGISTER_OFFSET = 0x10000, BAR_BYTES = 0x20000 };

typedef enum { UIO, BUFFER, FOR_DEVICE, FOR_CPU, USER, H2C, C2H, EVENTS, OTHER } node;

static const char *const names[OTHER] = {"uio", "buffer", "sync_for_device", "sync_for_cpu", "user",
                                         "h2c", "c2h",    "events"};

static struct {
    const char *folder;
    struct stat files[OTHER];
    machine_transport rtl;
    FILE *log;
    uint8_t *cache;
    uint32_t *registers;
    gboolean started;    /* the machine has had a GO */
    gboolean is_awaited; /* if not, it must run while its registers are polled */
    gboolean masked;     /* UIO's interrupt */
    gboolean level;      /* of the pin, when it was last looked at */
    gboolean event;      /* an interrupt has yet to be read */
} board;

static gboolean has(const char *defect)
{
    return g_strcmp0(g_getenv("STAND_IN_DEFECT"), defect) == 0;
}

static void note(const char *what, size_t amount)
{
    fprintf(board.log, "%s %zu\n", what, amount);
    fflush(board.log);
}

static int fail_with(int code)
{
    errno = code;
    return -1;
}

/* ---- Signals ---- */

static _Thread_local volatile sig_atomic_t handled;

static void handle_signal(int number G_GNUC_UNUSED)
{
    handled = TRUE;
}

/* With the defect "signals", a profiler's timer expires while the caller sleeps in the kernel.
 * Returns whether that wakes it. */
static gboolean is_interrupted(void)
{
    if (!has("signals"))
        return FALSE;
    if (handled)
        note("signals_handled", 1);
    handled = FALSE;
    signal(SIGPROF, handle_signal);
    raise(SIGPROF);
    return handled;
}

/* ---- The machine ---- */

static const char *setting(const char *driver, const char *key)
{
    g_autofree char *name = g_strdup_printf("streamocl_%s_%s", driver, key);
    g_autofree char *variable = g_ascii_strup(name, -1);
    return g_getenv(variable);
}

static void power_on(void)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *log = g_build_filename(board.folder, "log", NULL);
    fpga_settings settings;
    machine_description description;
    if (!fpga_settings_read(&(streamocl_host){.setting = setting}, &settings, &error) ||
        !machine_description_read(NULL, &description, &error) ||
        !fpga_open_rtl(&settings, &description, &board.rtl, &error))
        g_error("%s", error->message);
    fpga_rtl_place(&board.rtl, DRAM_ADDRESS);
    memset(board.rtl.memory, 0xa5, DRAM_BYTES);
    board.log = fopen(log, "ae");
    board.masked = TRUE; /* the idle machine has long since interrupted */
}

__attribute__((constructor)) static void find_files(void)
{
    board.folder = g_getenv("STAND_IN");
    for (node n = 0; n < OTHER; n++) {
        g_autofree char *path = g_build_filename(board.folder, names[n], NULL);
        stat(path, &board.files[n]);
    }
}

static node node_of(int fd)
{
    struct stat file;
    if (fstat(fd, &file) != 0 || !S_ISREG(file.st_mode))
        return OTHER;
    node n = 0;
    while (n < OTHER &&
           (file.st_dev != board.files[n].st_dev || file.st_ino != board.files[n].st_ino))
        n++;
    if (n != OTHER && !board.log)
        power_on();
    return n;
}

static void watch_pin(void)
{
    gboolean was_high = board.level;
    board.level = fpga_rtl_interrupts(&board.rtl);
    gboolean fires = board.level && (board.registers ? !board.masked : !was_high);
    if (fires && !has("lost-interrupts"))
        board.event = board.masked = TRUE;
}

static void let_time_pass(void)
{
    g_autoptr(GError) error = NULL;
    if (!board.rtl.wait(board.rtl.self, &error))
        g_error("%s", error->message);
    watch_pin();
}

static uint32_t read_register(uint32_t offset)
{
    if (has("unplugged") && board.started)
        return UINT32_MAX;
    if (offset == MACHINE_REG_STATUS && !board.is_awaited)
        let_time_pass();
    uint32_t value = board.rtl.read(board.rtl.self, offset);
    watch_pin();
    return value + (offset == MACHINE_REG_IDENTITY && has("identity")) +
           (offset == MACHINE_REG_VERSION && has("version"));
}

static void write_register(uint32_t offset, uint32_t value)
{
    board.started |= offset == MACHINE_REG_CONTROL && (value & MACHINE_CONTROL_GO);
    note("register_writes", 1);
    board.rtl.write(board.rtl.self, offset, value);
    watch_pin();
}

/* ---- Mapped registers: each access faults, and is then run as a single step ---- */

#ifdef __x86_64__
enum { TRAP_FLAG = 0x100, FAULT_ON_WRITE = 2 };
static uint32_t *being_written;

static void before_access(int number, siginfo_t *info, void *context)
{
    greg_t *state = ((ucontext_t *)context)->uc_mcontext.gregs;
    uintptr_t offset = (uintptr_t)info->si_addr - (uintptr_t)board.registers;
    if (offset >= FPGA_REGISTER_BYTES) {
        signal(number, SIG_DFL);
        return;
    }
    mprotect(board.registers, FPGA_REGISTER_BYTES, PROT_READ | PROT_WRITE);
    being_written = state[REG_ERR] & FAULT_ON_WRITE ? info->si_addr : NULL;
    if (!being_written)
        board.registers[offset / 4] = read_register(offset);
    state[REG_EFL] |= TRAP_FLAG;
}

static void after_access(int number G_GNUC_UNUSED, siginfo_t *info G_GNUC_UNUSED, void *context)
{
    if (being_written)
        write_register((being_written - board.registers) * 4, *being_written);
    mprotect(board.registers, FPGA_REGISTER_BYTES, PROT_NONE);
    ((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL] &= ~TRAP_FLAG;
}

static void *map_registers(void)
{
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = before_access, .sa_flags = SA_SIGINFO},
              NULL);
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = after_access, .sa_flags = SA_SIGINFO},
              NULL);
    board.registers =
        mmap(NULL, FPGA_REGISTER_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return board.registers;
}
#else
static void *map_registers(void)
{
    g_error("this processor cannot trap mapped registers");
}
#endif

/* ---- u-dma-buf ---- */

static gboolean is_coherent(void)
{
    g_autofree char *path = g_build_filename(board.folder, "dma_coherent", NULL);
    g_autofree char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) && text[0] == '1';
}

static ssize_t sync_cache(node which, const char *text, size_t length)
{
    g_autofree char *copy = g_strndup(text, length);
    uint64_t command = g_ascii_strtoull(copy, NULL, 0);
    uint64_t offset = command >> 32, size = command & 0xfffffff0, direction = (command >> 2) & 3;
    if (!board.cache || !(command & 1) || offset + size > DRAM_BYTES)
        return fail_with(EINVAL);
    if (which == FOR_DEVICE && direction != 2)
        memcpy(board.rtl.memory + offset, board.cache + offset, size);
    if (which == FOR_CPU && direction != 1)
        memcpy(board.cache + offset, board.rtl.memory + offset, size);
    note(which == FOR_DEVICE ? "sent" : "fetched", size);
    return (ssize_t)length;
}

/* ---- XDMA ---- */

/* AMD's driver subtracts the offset from the BAR's size, without a sign, to find the room left. */
static void *map_bar(size_t bytes, off64_t offset)
{
    if (bytes <= BAR_BYTES - (uint64_t)offset)
        return mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    errno = EINVAL;
    return MAP_FAILED;
}

/* It does not compare the position with the BAR's size. */
static ssize_t use_bar(gboolean writes, uint32_t *word, off64_t position)
{
    if (has("removed") && board.started)
        return fail_with(ENODEV);
    if (position % 4 != 0)
        return fail_with(EPROTO);
    if (position >= BAR_BYTES)
        g_error("an access beyond the BAR has crashed the kernel");
    uint64_t offset = position - REGISTER_OFFSET;
    if (!writes)
        *word = offset < FPGA_REGISTER_BYTES ? read_register(offset) : UINT32_MAX;
    else if (offset < FPGA_REGISTER_BYTES)
        write_register(offset, *word);
    else
        g_error("a write to another part of the card");
    return 4;
}

/* Whatever wakes the caller too soon, AMD's driver stops the engine and reports a timeout. No
 * signal mask keeps a process from being stopped. */
static gboolean is_aborted(void)
{
    static unsigned transfers;
    return is_interrupted() || (has("stopped") && ++transfers % 3 == 0) ||
           (has("engine-hangs") && board.started);
}

static ssize_t use_engine(node which, void *data, size_t bytes, off64_t position)
{
    uint64_t offset = position - DRAM_ADDRESS;
    if ((uintptr_t)data % 64 != (uint64_t)position % 64)
        return fail_with(EINVAL);
    if (offset > DRAM_BYTES - bytes || (has("engine-fails") && board.started))
        return fail_with(EIO);
    if (has("half-the-dram"))
        offset %= DRAM_BYTES / 2;
    if (has("short-transfers"))
        bytes = MIN(bytes, 1000);

    uint8_t *dram = board.rtl.memory + offset;
    gboolean aborted = is_aborted();
    memcpy(which == H2C ? dram : data, which == H2C ? data : dram, aborted ? bytes / 2 : bytes);
    if (aborted) {
        note("aborted_transfers", 1);
        return fail_with(ETIMEDOUT);
    }
    note(which == H2C ? "sent" : "fetched", bytes);
    return (ssize_t)bytes;
}

/* ---- The C library's functions ---- */

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved */

void *mmap64(void *place, size_t bytes, int access, int flags, int fd, off64_t offset)
{
    node which = node_of(fd);
    if (which == UIO && offset == 0 && bytes <= FPGA_REGISTER_BYTES)
        return map_registers();
    if (which == USER)
        return map_bar(bytes, offset);
    if (which == BUFFER && is_coherent())
        return board.rtl.memory;
    void *mapping = REAL(mmap64)(place, bytes, access, flags, fd, offset);
    if (which == BUFFER)
        board.cache = mapping;
    return mapping;
}

ssize_t pread64(int fd, void *to, size_t bytes, off64_t position)
{
    node which = node_of(fd);
    return which == USER  ? use_bar(FALSE, to, position)
           : which == C2H ? use_engine(which, to, bytes, position)
           : which == H2C ? fail_with(EINVAL)
                          : REAL(pread64)(fd, to, bytes, position);
}

ssize_t pwrite64(int fd, const void *from, size_t bytes, off64_t position)
{
    node which = node_of(fd);
    if (which == FOR_DEVICE || which == FOR_CPU)
        return sync_cache(which, from, bytes);
    return which == USER  ? use_bar(TRUE, (void *)from, position)
           : which == H2C ? use_engine(which, (void *)from, bytes, position)
           : which == C2H ? fail_with(EINVAL)
                          : REAL(pwrite64)(fd, from, bytes, position);
}

ssize_t read(int fd, void *to, size_t bytes)
{
    node which = node_of(fd);
    if (which != UIO && which != EVENTS)
        return REAL(read)(fd, to, bytes);
    g_assert_true(board.event); /* or XDMA's would block */
    if (bytes != 4)
        return fail_with(EINVAL);
    board.event = FALSE;
    *(uint32_t *)to = 1;
    note("interrupts", 1);
    return 4;
}

ssize_t write(int fd, const void *from, size_t bytes)
{
    if (node_of(fd) != UIO)
        return REAL(write)(fd, from, bytes);
    if (bytes != 4 || (has("removed") && board.started))
        return fail_with(EINVAL);
    board.masked = *(const uint32_t *)from == 0;
    watch_pin();
    return 4;
}

int poll(struct pollfd *requests, nfds_t count, int timeout)
{
    node which = count == 1 ? node_of(requests->fd) : OTHER;
    if (which != UIO && which != EVENTS)
        return REAL(poll)(requests, count, timeout);
    g_assert_cmpint(timeout, >=, 0);
    board.is_awaited = TRUE;
    if (!board.event)
        let_time_pass();
    if (is_interrupted())
        return fail_with(EINTR);
    requests->revents = board.event ? POLLIN : 0;
    return board.event;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
