#include "bench.h"

#include DESIGN_HEADER

#include <algorithm>
#include <cstring>
#include <deque>
#include <random>
#include <utility>

namespace {

constexpr uint32_t lineWords = 16;
constexpr uint32_t longestStep = 1000; // cycles

// The data port, as srf_port and srf_queue make it.
constexpr bool hasQueue = ISSUE_WIDTH == 2;
constexpr size_t queueDepth = 8;
constexpr uint64_t loadCycles = hasQueue ? 3 : 1;   // from the grant to the data
constexpr uint64_t unlockCycles = hasQueue ? 4 : 0; // to the grant of an atomic's store

struct Context : VerilatedContext {
    explicit Context(uint32_t seed)
    {
        threads(1);
        randReset(2);
        randSeed(static_cast<int>(seed % INT32_MAX) + 1);
    }
};

// The bits of the lanes in `bytes`.
uint32_t laneMask(uint32_t bytes)
{
    return ((bytes * 0x00204081U) & 0x01010101U) * 0xffU;
}

uint32_t wordAt(const uint8_t *place)
{
    uint32_t word = 0;
    std::memcpy(&word, place, sizeof word);
    return word;
}

struct Store {
    uint32_t address, bytes, data; // no bytes if there is none

    uint32_t over(uint32_t word) const
    {
        return (word & ~laneMask(bytes)) | (data & laneMask(bytes));
    }

    void apply(uint8_t *memory) const
    {
        const uint32_t word = over(wordAt(memory + address));
        std::memcpy(memory + address, &word, sizeof word);
    }
};

struct Request {
    uint32_t address, bytes, data, write, lock;
};

struct Load {
    uint32_t word, bytes, lock;
    uint64_t due; // the cycle
};

// An instruction, and all that it does.
struct Step {
    uint32_t pc;
    uint64_t began;
    bool missed, locked;
    uint32_t rd, result;
    bool hasResult;
    Store store, localStore;

    bool awaits(uint32_t written) const { return rd == written && !hasResult; }
    bool isOver() const { return rd == 0 || hasResult; }
};

struct Bench : bench {
    Context context;
    DESIGN top{&context};
    std::minstd_rand random;
    bool stalls = false;

    Request request{};
    bool waiting = false; // for its grant
    uint64_t grantDue = 0;
    uint32_t requestedWord = 0;
    std::deque<Load> loads;
    uint32_t beatsLeft = 0;
    uint32_t beatAddress = 0;

    std::deque<Step> retired; // but not yet shown
    Step current{};           // of the first lane

    explicit Bench(uint32_t seed) : bench{}, context(seed), random(seed) {}

    bool willing() { return !stalls || random() % 3 == 0; }

    void tick()
    {
        top.clock = 0;
        top.eval();
        top.clock = 1;
        top.eval();
        cycles++;
    }

    // With the stores that have retired, but are not yet shown.
    uint32_t latestWord(uint32_t address) const
    {
        uint32_t word = wordAt(memory + address);
        for (const Step &step : retired)
            word = step.store.address == address ? step.store.over(word) : word;
        return word;
    }

    // What is not promised to the core is noise.
    void serveData()
    {
        top.data_ready = !loads.empty() && loads.front().due <= cycles && willing();
        top.data_in = random();
        if (top.data_ready) {
            const Load &load = loads.front();
            g_assert_cmpuint(top.data_lock, ==, load.lock);
            top.data_in = Store{0, load.bytes, load.word}.over(top.data_in);
            loads.pop_front();
        }
        top.data_grant = waiting && grantDue <= cycles && loads.size() < queueDepth && willing();
        if (top.data_grant) {
            waiting = false;
            if (!request.write)
                loads.push_back({requestedWord, request.bytes, request.lock, cycles + loadCycles});
        }
    }

    void serveCode()
    {
        top.code_ready = beatsLeft != 0 && willing();
        top.code_in = top.code_ready ? latestWord(beatAddress) : top.data_in;
        if (top.code_ready) {
            beatAddress += 4;
            beatsLeft--;
        }
        top.code_grant = top.code_request && willing();
        if (top.code_grant) {
            g_assert_cmpuint(beatsLeft, ==, 0);
            g_assert_cmpuint(top.code_address, <, top.memory_bytes);
            beatsLeft = lineWords;
            beatAddress = top.code_address;
            current.missed = true;
        }
    }

    void watchRequest()
    {
        const Request seen = {top.data_address & ~3U, top.data_bytes, top.data_out, top.data_write,
                              top.data_lock};
        if (waiting) {
            g_assert_true(top.data_request && std::memcmp(&seen, &request, sizeof seen) == 0);
            return;
        }
        if (!top.data_request) {
            g_assert_true(!loads.empty() || (hasQueue && top.data_ready) || !top.data_lock);
            return;
        }
        g_assert_true(loads.empty() || (hasQueue && !seen.lock));
        g_assert_cmpuint(seen.address, <, top.memory_bytes);
        g_assert_cmpuint(seen.write && seen.lock, ==, seen.write && current.locked);
        request = seen;
        waiting = true;
        grantDue = cycles + (seen.write && seen.lock ? unlockCycles : 0);
        requestedWord = latestWord(seen.address);
        current.locked = seen.lock;
        if (seen.write)
            current.store = {seen.address, seen.bytes, seen.data};
    }

    void retire(uint32_t lane)
    {
        Step step{};
        if (lane == 0) {
            g_assert_false(top.data_lock);
            step = std::exchange(current, {});
            step.pc = top.trace_pc;
        } else {
            step.pc = top.trace_swapped ? top.trace_pc - 4 : top.trace_pc + 4;
            step.began = cycles;
            step.missed = std::exchange(current.missed, false);
        }
        const uint32_t rd = (top.trace_destinations >> (5 * lane)) & 31;
        g_assert_true(!step.hasResult || step.rd == rd);
        step.rd = rd;
        retired.push_back(step);
    }

    // An atomic has its result before it retires, and an instruction behind a fault never does.
    void noteResult(uint32_t rd, uint32_t result)
    {
        auto found = std::find_if(retired.begin(), retired.end(),
                                  [&](const Step &step) { return step.awaits(rd); });
        Step &step = found != retired.end() ? *found : current;
        step.rd = rd;
        step.result = result;
        step.hasResult = true;
    }

    void watchTrace()
    {
        if (top.trace_began)
            current.began = cycles;
        if (top.trace_local_bytes != 0) {
            g_assert_cmpuint(top.trace_local_offset, <, BENCH_LOCAL_BYTES);
            current.localStore = {top.trace_local_offset, top.trace_local_bytes,
                                  top.trace_local_data};
        }
        for (uint32_t age = 0; age < 2; age++)
            if (const uint32_t lane = age ^ top.trace_swapped; (top.trace_retired >> lane) & 1)
                retire(lane);
        for (uint32_t port = 0; port < 4; port++)
            if (const uint32_t rd = (top.trace_written_registers >> (5 * port)) & 31)
                noteResult(rd, top.trace_written_values[port]);
    }

    void show(const Step &step)
    {
        pc = step.pc;
        began = step.began;
        missed = step.missed;
        locked = step.locked;
        x[step.rd] = step.rd != 0 ? step.result : 0;
        step.store.apply(memory);
        step.localStore.apply(local);
        stored_at = step.store.address;
        stored_locally_at = step.localStore.address;
    }
};

} // namespace

bench *bench_open(uint32_t seed)
{
    auto *self = new Bench(seed);
    self->memory = g_new0(uint8_t, BENCH_MEMORY_BYTES);
    self->top.start = self->top.clear_code = 0;
    self->top.reset = 1;
    self->tick();
    self->top.reset = 0;
    return self;
}

void bench_close(bench *self)
{
    g_free(self->memory);
    delete static_cast<Bench *>(self);
}

void bench_start(bench *self, const bench_job *job)
{
    auto &b = *static_cast<Bench *>(self);
    auto &top = b.top;
    top.job = job->address;
    top.index = job->core;
    top.memory_bytes = job->memory_bytes;
    top.writable = job->writable;
    top.stop = top.data_grant = top.data_ready = top.code_grant = top.code_ready = 0;
    top.data_queued = 0;
    b.current = {};
    b.stalls = job->stalls;

    top.clear_code = 1;
    for (uint32_t line = 0; line < CODE_KIB * 1024 / (4 * lineWords); line++) {
        top.clear_line = line;
        b.tick();
        g_assert_false(top.running || top.data_request || top.code_request || top.trace_retired);
    }
    top.clear_code = 0;
    top.start = 1;
    b.tick();
    top.start = 0;
}

bool bench_step(bench *self)
{
    auto &b = *static_cast<Bench *>(self);
    auto &top = b.top;
    auto hasStep = [&] { return !b.retired.empty() && b.retired.front().isOver(); };
    for (uint32_t i = 0; top.running && !hasStep(); i++) {
        g_assert_cmpuint(i, <, longestStep);
        b.serveData();
        b.serveCode();
        b.tick();
        b.watchRequest();
        b.watchTrace();
    }
    if (hasStep()) {
        b.show(b.retired.front());
        b.retired.pop_front();
        return true;
    }
    g_assert_true(b.retired.empty() && b.loads.empty());
    g_assert_false(b.waiting || b.beatsLeft != 0 || top.code_request);
    b.current.rd = 0;
    b.show(b.current);
    b.pc = top.pc;
    b.cause = top.cause;
    b.fault_value = top.fault_value;
    return false;
}

void bench_stop(bench *self)
{
    static_cast<Bench *>(self)->top.stop = 1;
}
