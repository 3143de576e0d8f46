// streamocl-compiler, the process that holds Clang, LLVM and Polly, and the services that it
// offers.
#include "analysis/derive/derive.hpp"
#include "analysis/service.hpp"
#include "compiler/backend/pipeline.hpp"
#include "compiler/embed.hpp"
#include "compiler/frontend/build.hpp"
#include "compiler/frontend/canonicalise.hpp"
#include "compiler/frontend/extract.hpp"
#include "compiler/fusion/fuse.hpp"
#include "compiler/operations/bodies.hpp"
#include "compiler/server/server.hpp"
#include "compiler/spirv/import.hpp"
#include "offload/service.hpp"

using namespace socl;

int main(int argc, char **argv)
{
    Server server;
    server.offer(compileService, [](const Request &request, const socl_target &target,
                                    socl_module_kind kind, const char *text, const Options &options,
                                    llvm::ArrayRef<socl_header> headers) {
        return compileProgram({target, text, options, headers}, kind, request.storage, request.log);
    });
    server.offer(linkService, [](const Request &request, const auto &...inputs) {
        return linkProgram(inputs..., request.storage, request.log);
    });
    server.offer(translateService, [](const Request &request, const auto &...inputs) {
        return importSpirv(inputs..., request.error);
    });
    server.offer(adoptService, [](const Request &request, const auto &...inputs) {
        return adoptProgram(inputs..., request.storage, request.log);
    });
    server.offer(describeService, [](const Request &request, const auto &...inputs) {
        return describeBitcode(inputs..., request.storage, request.error);
    });
    server.offer(extractService, [](const Request &request, const auto &...inputs) {
        return extractBitcode(inputs..., request.error);
    });
    server.offer(canonicaliseService, [](const Request &request, const auto &...inputs) {
        return canonicalise(inputs..., request.storage, request.error);
    });
    server.offer(fuseService, [](const Request &request, const auto &...inputs) {
        return fuseKernels(inputs..., request.storage, request.error);
    });
    server.offer(surveyService,
                 [](const Request &, const socl_kernel_ir &ir) { return surveyKernel(ir); });
    server.offer(analysis::deriveService, [](const Request &request, const auto &...inputs) {
        return analysis::deriveRelations(inputs..., request.error);
    });
    server.offer(generateService, [](const Request &request, const auto &...inputs) {
        return compileKernel(inputs..., request.log, request.error);
    });
    server.offer(operationService, [](const Request &request, const auto &...inputs) {
        return compileOperation(inputs..., request.error);
    });
    server.offer(embedService, [](const Request &request, const auto &...inputs) {
        return emitEmbeddedObject(inputs..., request.error);
    });
    server.offer(offloadService, [](const Request &request, const offload::Input &input) {
        return offload::translate(input, request.log);
    });
    server.run(argc, argv);
}
