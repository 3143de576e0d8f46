// Joins the stores with which a work-item fills its own record. Apart, each would leave gaps
// between the lanes; together they widen into one contiguous store.
//
//     p[3 * i] = r;  p[3 * i + 1] = g;  p[3 * i + 2] = b;   ->   vstore3((r, g, b), i, p);
#include "compiler/backend/analyses/shapes.hpp"
#include "compiler/backend/vectoriser/address.hpp"
#include "compiler/backend/vectoriser/widen.hpp"
#include "compiler/kernel_ir.hpp"
#include "compiler/pointers.hpp"

#include <llvm/IR/IRBuilder.h>

using namespace llvm;

namespace socl {
namespace {

constexpr int64_t mostFields = 16;

struct Field {
    StoreInst *store;
    Address address;
};

// Stores of one size to different places in one record, all of which could be delayed until now.
struct Record {
    int64_t fieldBytes;
    int64_t bytes;
    SmallVector<Field, 4> fields;
};

bool areDistinctObjects(const Value *a, const Value *b)
{
    auto isExclusive = [](const Value *base) {
        return isa<AllocaInst>(base) ||
               (isa<Argument>(base) && cast<Argument>(base)->hasNoAliasAttr());
    };
    // A generic pointer has the global space's type, wherever it points.
    auto keepsToItsSpace = [](const Value *base) {
        return base->getType()->getPointerAddressSpace() != GlobalSpace ||
               all_of(origins(const_cast<Value *>(base)), [&](const Value *origin) {
                   return origin->getType() == base->getType() && !isUntraced(*origin);
               });
    };
    return (a->getType() != b->getType() && keepsToItsSpace(a) && keepsToItsSpace(b)) ||
           (a != b && isExclusive(a) && isExclusive(b));
}

bool mayOverlap(const Record &record, const Address &address, int64_t bytes)
{
    return any_of(record.fields, [&](const Field &field) {
        if (!field.address.isNear(address))
            return !areDistinctObjects(field.address.base, address.base);
        return address.offset < field.address.offset + record.fieldBytes &&
               field.address.offset < address.offset + bytes;
    });
}

// `last` is the record's last store in program order.
void mergeIfContiguous(Record &record, StoreInst &last)
{
    sort(record.fields,
         [](const Field &a, const Field &b) { return a.address.offset < b.address.offset; });
    const Field &lowest = record.fields.front();
    if (record.fields.back().address.offset - lowest.address.offset !=
        record.bytes - record.fieldBytes)
        return;
    IRBuilder<> builder(&last);
    Type *element = lowest.store->getValueOperand()->getType();
    Value *whole = PoisonValue::get(FixedVectorType::get(element, record.fields.size()));
    for (const auto &[i, field] : enumerate(record.fields))
        whole = builder.CreateInsertElement(
            whole, builder.CreateBitCast(field.store->getValueOperand(), element), i);
    builder.CreateAlignedStore(whole, lowest.store->getPointerOperand(), lowest.store->getAlign());
    for (const Field &field : record.fields)
        field.store->eraseFromParent();
}

void mergeInBlock(BasicBlock &block, const Shapes &shapes, bool narrowBuffers)
{
    const DataLayout &layout = block.getDataLayout();
    SmallVector<Record, 2> open;
    for (Instruction &instruction : make_early_inc_range(block)) {
        Value *pointer = getLoadStorePointerOperand(&instruction);
        if (!pointer || instruction.isAtomic() || instruction.isVolatile()) {
            if (instruction.mayReadOrWriteMemory())
                open.clear();
            continue;
        }
        Type *type = getLoadStoreType(&instruction);
        const auto bytes = static_cast<int64_t>(layout.getTypeStoreSize(type));
        const Address address = splitAddress(pointer, layout, narrowBuffers);
        erase_if(open, [&](const Record &record) { return mayOverlap(record, address, bytes); });

        auto *store = dyn_cast<StoreInst>(&instruction);
        const int64_t stride = shapes.of(pointer).stride;
        const bool isField = (type->isIntegerTy() || type->isFloatingPointTy()) &&
                             layout.getTypeAllocSizeInBits(type) == layout.getTypeSizeInBits(type);
        if (!store || !isField || stride <= bytes || stride > mostFields * bytes ||
            stride % bytes != 0)
            continue;
        Record *record = find_if(open, [&](const Record &r) {
            return r.fieldBytes == bytes && r.fields[0].address.isNear(address);
        });
        if (record == open.end())
            record = &open.emplace_back(Record{bytes, stride, {}});
        record->fields.push_back({store, address});
        if (static_cast<int64_t>(record->fields.size()) * bytes == record->bytes) {
            mergeIfContiguous(*record, *store);
            open.erase(record);
        }
    }
}

} // namespace

void mergeRecordStores(Function &region, unsigned lanes, const Compilation &compilation)
{
    const Flow flow(region);
    const Shapes shapes(flow, {compilation.variant.axis, lanes});
    for (BasicBlock &block : region)
        mergeInBlock(block, shapes, compilation.assumes(SOCL_VARIANT_NARROW_BUFFERS));
}

} // namespace socl
