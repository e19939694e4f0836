//! Treats a Kotlin `expect` declaration and its `actual` definitions as one answer.

use xerj_proto::uses::FactKind;

use crate::parameter_lists::written_parameters;
use crate::{SourceFile, SymbolDef};

/// Returns whether two definitions are the same declaration for different platforms.
pub(super) fn are_counterparts(left: &SymbolDef, right: &SymbolDef) -> bool {
    let is_shared = |def: &SymbolDef| {
        def.has(FactKind::Partial) || def.parent().is_some_and(|class| class.has(FactKind::Partial))
    };
    left.file.path() != right.file.path()
        && is_shared(left)
        && is_shared(right)
        && left.namespace() == right.namespace()
        && written_parameters(left) == written_parameters(right)
}

/// Returns whether code in `file` is certainly compiled together with `def`.
pub(super) fn shares_platform(def: &SymbolDef, file: &SourceFile) -> bool {
    let platforms = platform_of(def.file.path()).zip(platform_of(file.path()));
    platforms.is_some_and(|(own, other)| own == other || own == "common" || other == "common")
}

/// Returns `jvm` for a file in the source set `jvmMain` or `jvmTest`.
fn platform_of(path: &str) -> Option<&str> {
    let source_set = path.split('/').skip_while(|folder| *folder != "src").nth(1)?;
    source_set.strip_suffix("Main").or(source_set.strip_suffix("Test"))
}
