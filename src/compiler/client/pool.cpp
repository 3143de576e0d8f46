#include "compiler/client/pool.hpp"

#include <llvm/ADT/STLExtras.h>

#include <condition_variable>
#include <mutex>
#include <pthread.h>
#include <vector>

namespace socl {
namespace {

// There are as many as processors, or this many, so that a slow build holds no quick one up.
constexpr unsigned fewestProcesses = 4;

struct Pool {
    std::mutex mutex;
    std::condition_variable leaseEnded;
    std::vector<std::unique_ptr<CompilerProcess>> all;
    std::vector<CompilerProcess *> idle; // the most recently used last
    const CompilerProcess *permanent = nullptr;

    void remove(const CompilerProcess *process)
    {
        permanent = permanent == process ? nullptr : permanent;
        llvm::erase_if(all, [&](const auto &member) { return member.get() == process; });
    }
};

// Never destroyed, since kernels may still be compiling while the process exits.
Pool *pool;

// The parent's other threads may have been waiting, so a child cannot use its pool again.
void renewInChild()
{
    for (const auto &process : pool->all)
        process->disown();
    pool = new Pool;
}

void createPool();

void ensurePool()
{
    static std::once_flag once;
    std::call_once(once, createPool);
}

// The pool may come from another thread. Only a lock inside the C library would otherwise order
// this behind that, and ThreadSanitizer does not see it.
void lockBeforeFork()
{
    ensurePool();
    pool->mutex.lock();
}

void createPool()
{
    pool = new Pool;
    pthread_atfork(lockBeforeFork, [] { pool->mutex.unlock(); }, renewInChild);
}

} // namespace

Lease::Lease(GError **error)
{
    ensurePool();
    static const size_t most = std::max(g_get_num_processors(), fewestProcesses);

    std::unique_lock lock(pool->mutex);
    pool->leaseEnded.wait(lock, [] { return !pool->idle.empty() || pool->all.size() < most; });
    while (!pool->idle.empty()) {
        process = pool->idle.back();
        pool->idle.pop_back();
        if (process->isUsable())
            return;
        pool->remove(process);
    }
    auto started = CompilerProcess::start(pool->permanent != nullptr, error);
    process = started.get();
    isNew = true;
    if (started)
        pool->all.push_back(std::move(started));
    if (!pool->permanent)
        pool->permanent = process;
}

Lease::~Lease()
{
    const std::lock_guard lock(pool->mutex);
    if (keep)
        pool->idle.push_back(process);
    else
        pool->remove(process);
    pool->leaseEnded.notify_all();
}

} // namespace socl
