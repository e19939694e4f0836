// For callers.py: each call in a folder, and where the TypeScript compiler says its callee is defined.
const path = require("path");
const ts = require("typescript");

const folder = process.argv[2];
const files = ts.sys.readDirectory(folder, [".ts", ".tsx"], ["**/node_modules"]);
const program = ts.createProgram(files, {
  target: ts.ScriptTarget.ESNext,
  module: ts.ModuleKind.ESNext,
  moduleResolution: ts.ModuleResolutionKind.Bundler,
  jsx: ts.JsxEmit.Preserve,
  strict: true,
  types: [],
});
const checker = program.getTypeChecker();

function place(node) {
  const file = node.getSourceFile();
  const relative = path.relative(folder, file.fileName);
  const line = file.getLineAndCharacterOfPosition(node.getStart()).line + 1;
  return [relative.startsWith("..") ? "(outside)" : relative, line, node.text ?? ""];
}

const calls = [];
function visit(node) {
  if (ts.isCallExpression(node) || ts.isNewExpression(node)) {
    const callee = ts.isPropertyAccessExpression(node.expression) ? node.expression.name : node.expression;
    if (ts.isMemberName(callee)) {
      let symbol = checker.getSymbolAtLocation(callee);
      if (symbol && symbol.flags & ts.SymbolFlags.Alias) symbol = checker.getAliasedSymbol(symbol);
      calls.push([...place(callee), (symbol?.declarations ?? []).map((it) => place(it.name ?? it))]);
    }
  }
  ts.forEachChild(node, visit);
}
files.forEach((file) => visit(program.getSourceFile(file)));
process.stdout.write(JSON.stringify(calls));
