// Fills one cycle after another with the ready tasks that have the longest path ahead of them.
//
// Left to itself, that would start everything at once and run out of registers. So a task may
// overtake others only if those, in their given order, would still find a register each. The first
// of the tasks that are left overtakes nothing, which ensures progress.
#include "compiler/backend/machine/schedule/order.hpp"

#include <llvm/ADT/STLExtras.h>

#include <array>
#include <climits>
#include <numeric>
#include <optional>

using namespace llvm;

namespace socl {
namespace {

class Scheduler {
public:
    Scheduler(const Run &run, const streamocl_core &core);
    std::vector<unsigned> order();

private:
    using ByUnit = std::array<unsigned, static_cast<size_t>(Unit::Count)>;
    struct Progress {
        unsigned height = 0;   // cycles from the task's start to the end of the run
        unsigned waitsFor = 0; // tasks
        unsigned earliest = 0; // cycle
    };

    void startCycle();
    std::optional<size_t> choose() const;
    void issue(const Task &task);

    ArrayRef<Task> tasks;
    const streamocl_core &core;
    std::vector<Progress> progress;
    std::vector<unsigned> left; // tasks, in the given order
    std::vector<unsigned> readers;
    int freeRegisters;
    unsigned cycle = 0;
    unsigned freeSlots = 0;
    ByUnit freeUnits{};
    ByUnit busyUntil{};
};

Scheduler::Scheduler(const Run &run, const streamocl_core &core)
    : tasks(run.tasks), core(core), progress(tasks.size()), left(tasks.size()),
      readers(run.readers), freeRegisters(run.freeRegisters)
{
    std::iota(left.begin(), left.end(), 0);
    for (const unsigned index : reverse(left)) {
        unsigned &height = progress[index].height;
        height = tasks[index].latency;
        for (const Task::Edge &edge : tasks[index].successors) {
            height = std::max(height, edge.delay + progress[edge.task].height);
            progress[edge.task].waitsFor++;
        }
    }
}

void Scheduler::startCycle()
{
    cycle++;
    freeSlots = core.issue_width;
    freeUnits = {
        core.arithmetic_units, core.multiply_units, core.float_units, core.load_store_units, 1, 1};
    for (auto [count, until] : zip(freeUnits, busyUntil))
        count = cycle < until ? 0 : std::max(count, 1U);
}

// A position in `left`.
std::optional<size_t> Scheduler::choose() const
{
    std::optional<size_t> best;
    std::vector<unsigned> readersThen = readers;
    int freeThen = freeRegisters;
    int leastFree = INT_MAX; // after each of the tasks that would be overtaken
    for (const auto &[position, index] : enumerate(left)) {
        const Task &task = tasks[index];
        const Progress &state = progress[index];
        if (state.waitsFor == 0 && state.earliest <= cycle &&
            freeUnits[static_cast<size_t>(task.unit)] != 0 &&
            (!best || state.height > progress[left[*best]].height)) {
            const auto needed = static_cast<int>(task.writes) -
                                count_if(task.reads, [&](unsigned v) { return readers[v] == 1; });
            if (needed <= 0 || needed <= leastFree)
                best = position;
        }
        freeThen -= static_cast<int>(task.writes);
        for (const unsigned value : task.reads)
            freeThen += --readersThen[value] == 0 ? 1 : 0;
        leastFree = std::min(leastFree, freeThen);
    }
    return best;
}

void Scheduler::issue(const Task &task)
{
    freeSlots--;
    freeUnits[static_cast<size_t>(task.unit)]--;
    if (task.unit >= Unit::Divide)
        busyUntil[static_cast<size_t>(task.unit)] = cycle + task.latency;
    freeRegisters -= static_cast<int>(task.writes);
    for (const unsigned value : task.reads)
        freeRegisters += --readers[value] == 0 ? 1 : 0;
    for (const Task::Edge &edge : task.successors) {
        Progress &successor = progress[edge.task];
        successor.waitsFor--;
        successor.earliest = std::max(successor.earliest, cycle + edge.delay);
    }
}

std::vector<unsigned> Scheduler::order()
{
    std::vector<unsigned> result;
    while (!left.empty()) {
        const std::optional<size_t> position = freeSlots != 0 ? choose() : std::nullopt;
        if (!position) {
            startCycle();
            continue;
        }
        result.push_back(left[*position]);
        left.erase(left.begin() + static_cast<ptrdiff_t>(*position));
        issue(tasks[result.back()]);
    }
    return result;
}

} // namespace

std::vector<unsigned> orderTasks(const Run &run, const streamocl_core &core)
{
    return Scheduler(run, core).order();
}

} // namespace socl
