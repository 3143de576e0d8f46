#include "offload/parse.hpp"

#include "compiler/compatibility.hpp"
#include "offload/flags.hpp"

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <llvm/Support/Regex.h>

#include <charconv>

using namespace clang;

namespace socl::offload {
namespace {

size_t offsetIn(const SourceManager &sources, SourceLocation place)
{
    place = sources.getExpansionLoc(place);
    return sources.isWrittenInMainFile(place) ? sources.getFileOffset(place) : nowhere;
}

// #pragma streamocl kernel data(x[0:n], a[0:h][0:w])
class KernelPragma : public PragmaHandler {
public:
    KernelPragma(Preprocessor &preprocessor, File &output, bool foreign)
        : PragmaHandler("kernel"), lexer(preprocessor), sources(lexer.getSourceManager()),
          file(output), skipsOtherClauses(foreign)
    {
    }

    void HandlePragma(Preprocessor & /*lexer*/, PragmaIntroducer start, Token & /*name*/) override
    {
        if (start.Kind != PIK_HashPragma || !sources.isWrittenInMainFile(start.Loc)) {
            complain(start.Loc, "a kernel needs a #pragma line in the file that is offloaded");
            return;
        }
        Pragma pragma{sources.getSpellingLineNumber(start.Loc), offset(start.Loc), 0, nowhere, {}};
        lexer.LexUnexpandedToken(token);
        while (token.isNot(tok::eod)) {
            const bool isData = token.is(tok::identifier) && lexer.getSpelling(token) == "data";
            if (isData ? !readClause(pragma.sections) : !skipsOtherClauses) {
                complain(token.getLocation(), "expected a clause like data(x[0:n], a[0:h][0:w])");
                return;
            }
            lexer.LexUnexpandedToken(token);
        }
        pragma.end = offset(token.getLocation());
        file.pragmas.push_back(pragma);
    }

private:
    size_t offset(SourceLocation place) const { return offsetIn(sources, place); }

    void complain(SourceLocation place, const char *text)
    {
        lexer.Diag(place, lexer.getDiagnostics().getCustomDiagID(DiagnosticsEngine::Error, "%0"))
            << text;
    }

    bool advanceTo(tok::TokenKind kind)
    {
        lexer.Lex(token);
        return token.is(kind);
    }

    bool readClause(std::vector<Section> &sections)
    {
        if (!advanceTo(tok::l_paren))
            return false;
        do {
            if (!advanceTo(tok::identifier))
                return false;
            Section &section = sections.emplace_back();
            section.array = lexer.getSpelling(token);
            section.names.insert(section.array);
            while (advanceTo(tok::l_square)) {
                auto &[start, length] = section.ranges.emplace_back();
                if (!readBound(tok::colon, section, start) ||
                    !readBound(tok::r_square, section, length) || length.empty())
                    return false;
                start = start.empty() ? "0" : start;
            }
        } while (!sections.back().ranges.empty() && token.is(tok::comma));
        return !sections.back().ranges.empty() && token.is(tok::r_paren);
    }

    bool readBound(tok::TokenKind closer, Section &section, std::string &text)
    {
        const size_t begin = offset(token.getLocation()) + 1;
        bool followsOperand = false;
        for (int depth = 0; !advanceTo(closer) || depth > 0;) {
            depth += token.isOneOf(tok::l_square, tok::l_paren, tok::question);
            depth -= token.isOneOf(tok::r_square, tok::r_paren, tok::colon);
            if (depth < 0 || token.isOneOf(tok::eod, tok::plusplus, tok::minusminus, tok::equal))
                return false;
            if (token.is(tok::identifier))
                section.names.insert(lexer.getSpelling(token));
            section.readsMemory |= token.isOneOf(tok::l_square, tok::arrow, tok::period) ||
                                   token.is(followsOperand ? tok::l_paren : tok::star);
            followsOperand = token.isOneOf(tok::identifier, tok::numeric_constant);
        }
        const StringRef all = sources.getBufferData(sources.getMainFileID());
        text = all.slice(begin, offset(token.getLocation())).trim(" \t\r\n\\").str();
        return token.getLocation().isFileID();
    }

    Preprocessor &lexer;
    const SourceManager &sources;
    File &file;
    bool skipsOtherClauses;
    Token token{};
};

// Notes the program's macros and directives.
class Watcher : public PPCallbacks {
public:
    Watcher(Preprocessor &preprocessor, File &output)
        : lexer(preprocessor), sources(lexer.getSourceManager()), file(output)
    {
        lexer.setTokenWatcher([this](const Token &token) {
            if (token.isAnnotation())
                return;
            for (; pragmas < file.pragmas.size(); pragmas++)
                file.pragmas[pragmas].next = offsetIn(sources, token.getLocation());
            for (; directives < file.directives.size(); directives++)
                file.directives[directives].next = offsetIn(sources, token.getLocation());
        });
    }

    void MacroDefined(const Token &name, const MacroDirective * /*definition*/) override
    {
        const StringRef text = name.getIdentifierInfo()->getName();
        if (!text.starts_with("_") && !sources.isInSystemHeader(name.getLocation()) &&
            !sources.isWrittenInBuiltinFile(name.getLocation()))
            file.macros.insert(text.str());
        note(Directive::Definition, name.getLocation());
    }

    void PragmaDirective(SourceLocation place, PragmaIntroducerKind /*kind*/) override
    {
        static const llvm::Regex hint("^ (omp (parallel for|simd)|GCC (ivdep|unroll|novector)|"
                                      "clang loop|(no)?unroll|acc (parallel|kernels|serial|loop))");
        static const llvm::Regex shares("^ omp( [a-z]+)* (for|(task)?loop|distribute|target) ");
        const std::string words = wordsOfPragma();
        note(hint.match(words)              ? Directive::LoopHint
             : shares.match(words)          ? Directive::WorkSharing
             : words.rfind(" omp ", 0) == 0 ? Directive::Threads
                                            : Directive::Other,
             place);
    }

private:
    void note(Directive::Kind kind, SourceLocation place)
    {
        if (offsetIn(sources, place) != nowhere)
            file.directives.push_back(
                {kind, sources.getExpansionLineNumber(place), offsetIn(sources, place)});
    }

    // Those with which the current pragma starts, each between spaces.
    std::string wordsOfPragma() const
    {
        const auto &current = *static_cast<Lexer *>(lexer.getCurrentLexer());
        const StringRef all = current.getBuffer();
        Lexer raw({}, lexer.getLangOpts(), all.begin(), current.getBufferLocation(), all.end());
        raw.setParsingPreprocessorDirective(true);
        std::string words = " ";
        Token token;
        for (raw.LexFromRawLexer(token); token.is(tok::raw_identifier); raw.LexFromRawLexer(token))
            words += token.getRawIdentifier().ltrim("\\\r\n").str() + " ";
        return words;
    }

    Preprocessor &lexer;
    const SourceManager &sources;
    File &file;
    size_t pragmas = 0; // how many of each know their next token
    size_t directives = 0;
};

class Converter : public ASTConsumer {
public:
    explicit Converter(File &output) : file(output) {}

    void HandleTranslationUnit(ASTContext &context) override
    {
        if (context.getDiagnostics().hasErrorOccurred())
            return;
        ast = &context;
        sources = &context.getSourceManager();
        file.signedWraps = context.getLangOpts().isSignedOverflowDefined();
        for (const Decl *declaration : context.getTranslationUnitDecl()->decls()) {
            if (const auto *named = dyn_cast<NamedDecl>(declaration))
                noteGlobal(*named);
            const auto *function = dyn_cast<FunctionDecl>(declaration);
            if (!function)
                continue;
            file.observesErrno |=
                context.getLangOpts().MathErrno && function->isReferenced() &&
                llvm::is_contained({"__errno_location", "perror"}, function->getNameAsString());
            if (function->doesThisDeclarationHaveABody() && isMarked(*function->getBody()))
                file.marked.push_back(convertFunction(*function));
        }
    }

private:
    size_t offset(SourceLocation place) const { return offsetIn(*sources, place); }

    void noteGlobal(const NamedDecl &declaration)
    {
        const std::string name = declaration.getNameAsString();
        const auto isSystem = [this](const Decl *one) {
            return sources->isInSystemHeader(one->getLocation());
        };
        if (!name.empty() && llvm::all_of(name, [](char c) { return !isUppercase(c); }) &&
            name[0] != '_' && name != "main" && llvm::none_of(declaration.redecls(), isSystem) &&
            (declaration.isReferenced() || offset(declaration.getLocation()) != nowhere))
            file.globals.insert(name);
    }

    bool covers(const Stmt &body, size_t place) const
    {
        return offset(body.getBeginLoc()) < place && place < offset(body.getEndLoc());
    }

    bool isMarked(const Stmt &body) const
    {
        return llvm::any_of(file.pragmas,
                            [&](const Pragma &one) { return covers(body, one.begin); });
    }

    Type convertType(QualType type) const
    {
        if (type.isVolatileQualified() || type->isBitIntType() || type->isIncompleteType())
            return {};
        const bool isReal = type->isSpecificBuiltinType(BuiltinType::Float) ||
                            type->isSpecificBuiltinType(BuiltinType::Double);
        if ((!isReal && !type->isIntegerType()) || ast->getTypeSize(type) > 64)
            return {};
        return {isReal                                     ? Type::Real
                : type->isBooleanType()                    ? Type::Bool
                : type->isSignedIntegerOrEnumerationType() ? Type::Signed
                                                           : Type::Unsigned,
                static_cast<unsigned>(ast->getTypeSize(type))};
    }

    void readLength(const clang::ArrayType *declared, Variable &parameter)
    {
        if (const auto *constant = dyn_cast_or_null<ConstantArrayType>(declared))
            parameter.length = constant->getSize().getSExtValue();
        const auto *varying = dyn_cast_or_null<VariableArrayType>(declared);
        const Expr *size = varying ? varying->getSizeExpr() : nullptr;
        const auto *use = size ? dyn_cast<DeclRefExpr>(size->IgnoreParenImpCasts()) : nullptr;
        if (const auto *other = use ? dyn_cast<ParmVarDecl>(use->getDecl()) : nullptr)
            parameter.lengthVariable = convertVariable(*other);
    }

    Variable *convertVariable(const VarDecl &declaration)
    {
        Variable *&known = variables[declaration.getCanonicalDecl()];
        if (known)
            return known;
        Variable &variable = *(known = &file.variables.emplace_back());
        QualType type = declaration.getType();
        const bool isPlain = !type.isVolatileQualified() && !declaration.hasAttr<CleanupAttr>();
        variable.name = declaration.getNameAsString();
        variable.declared = type.getAsString();
        variable.isExposed = variable.isStatic = !declaration.hasLocalStorage();
        variable.isSized = type->isArrayType() && !type->isIncompleteType();
        variable.isPointer = type->isPointerType();
        variable.isWord = isPlain && (variable.isPointer || convertType(type).kind != Type::Other);
        if (variable.isPointer) {
            type = type->getPointeeType();
            variable.extents.push_back(0);
        }
        if (variable.isPointer && type->isPointerType() && !type->getPointeeType()->isArrayType()) {
            type = type->getPointeeType();
            variable.extents.push_back(0);
            variable.hasRowPointers = true;
        }
        while (const auto *array = ast->getAsArrayType(type)) {
            const auto *sized = dyn_cast<ConstantArrayType>(array);
            variable.extents.push_back(sized ? sized->getSize().getSExtValue() : 0);
            type = array->getElementType();
        }
        variable.type = isPlain ? convertType(type) : Type{};
        if (const auto *parameter = dyn_cast<ParmVarDecl>(&declaration))
            readLength(ast->getAsArrayType(parameter->getOriginalType()), variable);
        return &variable;
    }

    const Function *convertFunction(const FunctionDecl &definition)
    {
        if (const Function *known = functions.lookup(&definition))
            return known;
        Function &function = *(functions[&definition] = &file.functions.emplace_back());
        const Stmt &body = *definition.getBody();
        function.name = definition.getNameAsString();
        function.result = convertType(definition.getReturnType());
        for (const ParmVarDecl *parameter : definition.parameters())
            function.parameters.push_back(convertVariable(*parameter));
        const unsigned literalsBefore = compoundLiterals;
        function.body = convertStatement(&body);

        static const llvm::Regex directive("#[ \t]*(if|include|pragma[ \t]+(omp|acc))");
        const StringRef text = sources->getBufferData(sources->getMainFileID());
        function.isTransparent =
            compoundLiterals == literalsBefore &&
            !directive.match(text.slice(offset(body.getBeginLoc()), offset(body.getEndLoc()))) &&
            llvm::none_of(file.directives, [&](const Directive &one) {
                return one.kind != Directive::Definition && covers(body, one.begin) &&
                       text[one.begin] != '#';
            });
        return &function;
    }

    static bool needsSemicolon(const Stmt *statement)
    {
        if (const auto *choice = dyn_cast<IfStmt>(statement))
            return needsSemicolon(choice->getElse() ? choice->getElse() : choice->getThen());
        if (!isa<ForStmt, WhileStmt, SwitchStmt, SwitchCase, LabelStmt, AttributedStmt>(statement))
            return !isa<CompoundStmt, NullStmt, DeclStmt>(statement);
        for (const Stmt *child : statement->children())
            statement = child;
        return needsSemicolon(statement);
    }

    Node convertStatement(const Stmt *statement)
    {
        if (const auto *attributed = dyn_cast_or_null<AttributedStmt>(statement))
            return convertStatement(attributed->getSubStmt());
        Node node = convert(statement);
        if (!statement)
            return node;
        const LangOptions &language = ast->getLangOpts();
        const SourceLocation first = statement->getBeginLoc();
        if (first.isFileID() || Lexer::isAtStartOfMacroExpansion(first, *sources, language))
            node.begin = offset(first);
        SourceLocation end =
            Lexer::getLocForEndOfToken(statement->getEndLoc(), 0, *sources, language);
        if (needsSemicolon(statement))
            end = Lexer::findLocationAfterToken(statement->getEndLoc(), tok::semi, *sources,
                                                language, false);
        node.end = end.isValid() ? offset(end) : nowhere;
        return node;
    }

    static Node make(Node::Kind kind, std::vector<Node> children = {}, StringRef text = "")
    {
        Node node;
        node.kind = kind;
        node.children = std::move(children);
        node.text = text.str();
        return node;
    }

    template <class... Parts> static std::vector<Node> list(Parts... parts)
    {
        std::vector<Node> nodes;
        (nodes.push_back(std::move(parts)), ...);
        return nodes;
    }

    Node withChildren(Node::Kind kind, const Stmt &statement, StringRef text = "")
    {
        Node node = make(kind, {}, text);
        for (const Stmt *child : statement.children())
            node.children.push_back(isa<Expr>(statement) ? convert(child)
                                                         : convertStatement(child));
        return node;
    }

    Node convert(const Stmt *statement)
    {
        if (!statement)
            return {};
        const auto *expression = dyn_cast<Expr>(statement);
        Node node = expression ? convertExpression(*expression) : convertControl(*statement);
        if (expression)
            node.type = convertType(expression->getType());
        node.isJump = !expression && node.kind == Node::Other;
        node.line = sources->getExpansionLineNumber(statement->getBeginLoc());
        return node;
    }

    Node convertControl(const Stmt &statement)
    {
        if (const auto *choice = dyn_cast<IfStmt>(&statement))
            return make(Node::If,
                        list(convert(choice->getCond()), convertStatement(choice->getThen()),
                             convertStatement(choice->getElse())));
        if (const auto *loop = dyn_cast<ForStmt>(&statement))
            return make(Node::For,
                        list(convert(loop->getInit()), convert(loop->getCond()),
                             convert(loop->getInc()), convertStatement(loop->getBody())));
        if (const auto *loop = dyn_cast<WhileStmt>(&statement))
            return make(Node::For, list(Node(), convert(loop->getCond()), Node(),
                                        convertStatement(loop->getBody())));
        if (const auto *jump = dyn_cast<ReturnStmt>(&statement))
            return make(Node::Return, list(convert(jump->getRetValue())));
        if (const auto *group = dyn_cast<DeclStmt>(&statement))
            return convertDeclarations(*group);
        switch (statement.getStmtClass()) {
        case Stmt::NullStmtClass:
            return {};
        case Stmt::CompoundStmtClass:
            return withChildren(Node::Block, statement);
        case Stmt::DoStmtClass:
            return withChildren(Node::Do, statement);
        case Stmt::BreakStmtClass:
            return make(Node::Break);
        case Stmt::ContinueStmtClass:
            return make(Node::Continue);
        default:
            return withChildren(Node::Other, statement,
                                isa<SwitchStmt, SwitchCase>(statement) ? "a switch"
                                : isa<AsmStmt>(statement)              ? "assembly"
                                                                       : "a goto or a label");
        }
    }

    Node convertDeclarations(const DeclStmt &group)
    {
        Node node = make(Node::Declarations);
        for (const Decl *declaration : group.decls()) {
            const auto *variable = dyn_cast<VarDecl>(declaration);
            const auto *alias = dyn_cast<TypedefNameDecl>(declaration);
            QualType type = variable ? variable->getType()
                            : alias  ? alias->getUnderlyingType()
                                     : ast->IntTy;
            while (type->isVariablyModifiedType() &&
                   (type->isPointerType() || type->isArrayType())) {
                const auto *array = ast->getAsArrayType(type);
                if (const auto *sized = dyn_cast_or_null<VariableArrayType>(array))
                    node.children.push_back(make(Node::Other, list(convert(sized->getSizeExpr())),
                                                 "an array of variable length"));
                type = array ? array->getElementType() : type->getPointeeType();
            }
            if (variable) {
                node.children.push_back(
                    make(Node::Declaration, list(convert(variable->getInit()))));
                node.children.back().variable = convertVariable(*variable);
            }
        }
        for (Node &child : node.children)
            child.line = sources->getExpansionLineNumber(group.getBeginLoc());
        return node;
    }

    // The identifier that is all of the expression, as it is written.
    std::string spelling(const Expr &expression) const
    {
        const StringRef text =
            Lexer::getSourceText(CharSourceRange::getTokenRange(expression.getSourceRange()),
                                 *sources, ast->getLangOpts());
        return isValidAsciiIdentifier(text) ? text.str() : "";
    }

    template <class Real> static std::string digits(Real value)
    {
        char buffer[32];
        const std::string text(buffer, std::to_chars(buffer, std::end(buffer), value).ptr);
        return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
    }

    static bool usesLocals(const Stmt &code)
    {
        const auto *use = dyn_cast<DeclRefExpr>(&code);
        return (use && use->getDecl()->getParentFunctionOrMethod()) ||
               llvm::any_of(code.children(),
                            [](const Stmt *child) { return child && usesLocals(*child); });
    }

    // Arithmetic is left as it is, unless a name stands for it.
    bool fold(const Expr &expression, Node &node)
    {
        const std::string name = spelling(expression);
        const bool isLeaf = isa<IntegerLiteral, FloatingLiteral, CharacterLiteral, DeclRefExpr,
                                UnaryExprOrTypeTraitExpr, OffsetOfExpr>(expression);
        Expr::EvalResult result;
        if (isa<ImplicitCastExpr>(expression) || (!isLeaf && name.empty()) ||
            convertType(expression.getType()).kind == Type::Other ||
            !expression.EvaluateAsRValue(result, *ast) || result.HasSideEffects)
            return false;
        node.kind = Node::Constant;
        if (const auto *use = dyn_cast<DeclRefExpr>(&expression))
            if (const auto *variable = dyn_cast<VarDecl>(use->getDecl()))
                node.variable = convertVariable(*variable);
        node.macro = node.variable || !usesLocals(expression) ? name : "";
        if (result.Val.isInt())
            node.value = result.Val.getInt().extOrTrunc(64).getSExtValue();
        else if (result.Val.isFloat() && ast->getTypeSize(expression.getType()) == 32)
            node.text = digits(result.Val.getFloat().convertToFloat());
        else if (result.Val.isFloat())
            node.text = digits(result.Val.getFloat().convertToDouble());
        return result.Val.isInt() || result.Val.isFloat();
    }

    Node convertUnary(const clang::UnaryOperator &unary)
    {
        const Expr *operand = unary.getSubExpr()->IgnoreParens();
        const auto *sum = dyn_cast<clang::BinaryOperator>(operand);
        if (unary.getOpcode() == UO_Deref && sum && sum->getOpcode() == BO_Add &&
            sum->getLHS()->getType()->isPointerType())
            return make(Node::Subscript, list(convert(sum->getLHS()), convert(sum->getRHS())));
        if (unary.getOpcode() == UO_Deref) {
            Node zero = make(Node::Constant);
            zero.type = {Type::Signed, 32};
            return make(Node::Subscript, list(convert(operand), zero));
        }
        if (const auto *use = dyn_cast<DeclRefExpr>(operand); use && unary.getOpcode() == UO_AddrOf)
            if (const auto *variable = dyn_cast<VarDecl>(use->getDecl()))
                convertVariable(*variable)->isExposed = true;
        if (unary.getOpcode() > UO_LNot)
            return withChildren(Node::Other, unary, "an extension of C");
        Node node = withChildren(unary.isIncrementDecrementOp() ? Node::Increment : Node::Unary,
                                 unary, clang::UnaryOperator::getOpcodeStr(unary.getOpcode()));
        node.isPostfix = unary.isPostfix();
        return node;
    }

    Node convertCall(const CallExpr &call)
    {
        const FunctionDecl *callee = call.getDirectCallee();
        if (!callee)
            return withChildren(Node::Other, call, "a call through a pointer");
        Node node = make(Node::Call, {}, callee->getNameAsString());
        for (const Expr *argument : call.arguments())
            node.children.push_back(convert(argument));
        const FunctionDecl *definition = callee->getDefinition();
        node.isLibraryCall = !definition && callee->getBuiltinID() != 0;
        if (definition && definition->hasBody() && callee->hasPrototype() &&
            !definition->isVariadic() && !definition->isWeak())
            node.callee = convertFunction(*definition);
        return node;
    }

    Node convertExpression(const Expr &expression)
    {
        if (Node constant; fold(expression, constant))
            return constant;
        if (const auto *use = dyn_cast<DeclRefExpr>(&expression);
            use && isa<VarDecl>(use->getDecl())) {
            Node node = make(Node::Name);
            node.variable = convertVariable(*cast<VarDecl>(use->getDecl()));
            return node;
        }
        if (const auto *conversion = dyn_cast<ImplicitCastExpr>(&expression))
            return llvm::is_contained({CK_LValueToRValue, CK_ArrayToPointerDecay, CK_NoOp},
                                      conversion->getCastKind())
                       ? convert(conversion->getSubExpr())
                       : withChildren(Node::Conversion, expression);
        if (const auto *element = dyn_cast<ArraySubscriptExpr>(&expression))
            return make(Node::Subscript,
                        list(convert(element->getBase()), convert(element->getIdx())));
        if (const auto *binary = dyn_cast<clang::BinaryOperator>(&expression))
            return withChildren(binary->isAssignmentOp() ? Node::Assignment : Node::Binary,
                                expression, binary->getOpcodeStr());
        if (const auto *unary = dyn_cast<clang::UnaryOperator>(&expression))
            return convertUnary(*unary);
        if (const auto *call = dyn_cast<CallExpr>(&expression))
            return convertCall(*call);
        compoundLiterals += isa<CompoundLiteralExpr>(expression);
        switch (expression.getStmtClass()) {
        case Stmt::ParenExprClass:
            return withChildren(Node::Parentheses, expression);
        case Stmt::CStyleCastExprClass:
            return withChildren(Node::Cast, expression);
        case Stmt::ConditionalOperatorClass:
            return withChildren(Node::Conditional, expression);
        case Stmt::InitListExprClass:
            return withChildren(Node::List, expression);
        case Stmt::MemberExprClass:
            return withChildren(Node::Other, expression, "a member of a structure");
        default:
            return withChildren(Node::Other, expression,
                                "an expression of type '" + expression.getType().getAsString() +
                                    "' (" + expression.getStmtClassName() + ")");
        }
    }

    File &file;
    ASTContext *ast = nullptr;
    const SourceManager *sources = nullptr;
    llvm::DenseMap<const VarDecl *, Variable *> variables;
    llvm::DenseMap<const FunctionDecl *, Function *> functions;
    unsigned compoundLiterals = 0;
};

class Action : public ASTFrontendAction {
public:
    explicit Action(File &output) : file(output) {}

protected:
    std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &compiler,
                                                   StringRef /*path*/) override
    {
        Preprocessor &lexer = compiler.getPreprocessor();
        lexer.AddPragmaHandler("streamocl", new KernelPragma(lexer, file, false));
        lexer.AddPragmaHandler("tilek", new KernelPragma(lexer, file, true));
        lexer.addPPCallbacks(std::make_unique<Watcher>(lexer, file));
        return std::make_unique<Converter>(file);
    }

private:
    File &file;
};

} // namespace

bool parse(const std::string &path, const std::string &text, const std::vector<std::string> &flags,
           File &file, std::string &log)
{
    const std::vector<std::string> arguments = frontEndArguments(flags, log);
    std::vector<const char *> argv;
    argv.reserve(arguments.size() + 1);
    for (const std::string &argument : arguments)
        argv.push_back(argument.c_str());
    argv.push_back(path.c_str());

    llvm::raw_string_ostream stream(log);
    CompilerInstance compiler;
    TextDiagnosticPrinter printer(stream, compatible::argument(compiler.getDiagnosticOpts()));
    DiagnosticsEngine commandLineErrors(
        new DiagnosticIDs, compatible::argument(compiler.getDiagnosticOpts()), &printer, false);
    if (arguments.empty() ||
        !CompilerInvocation::CreateFromArgs(compiler.getInvocation(), argv, commandLineErrors))
        return false;
    compiler.getPreprocessorOpts().addRemappedFile(
        path, llvm::MemoryBuffer::getMemBufferCopy(text, path).release());
    compatible::connect(compiler, llvm::vfs::createPhysicalFileSystem().release(), printer);
    compiler.setVerboseOutputStream(stream);
    Action action(file);
    return compiler.ExecuteAction(action);
}

} // namespace socl::offload
