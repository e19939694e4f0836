//! [`Uses`] for someone who is writing rules, and for snapshots.

use std::fmt::{
    Display, Formatter, {self},
};

use crate::uses::{Meaning, MeaningId, Role, Uses};

/// Deeper parts of a meaning are written as `…`.
const MAX_DEPTH: usize = 8;

/// One row a line: its imports, facts and sites. `f@3` is defined on line 3, and `{m:f}` imported.
impl Display for Uses {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        let imports = self.imports.iter().map(|import| {
            let part = |word, name| match self.names.get(name) {
                "" => String::new(),
                name => format!("{word}{name}"),
            };
            let verb = if import.is_reexport { "reexport" } else { "import" };
            let (module, all) =
                (part(" ", import.module), if import.is_wildcard { ":*" } else { "" });
            let (name, alias) = (part(":", import.name), part(" as ", import.alias));
            (import.line, format!("{verb}{module}{all}{name}{alias}"))
        });
        let facts = self.facts.iter().map(|fact| {
            let (subject, object) = (self.spell(fact.subject, 0), self.spell(fact.object, 0));
            (fact.line, format!("{:?}({subject}, {object})", fact.kind))
        });
        let sites = self.sites.iter().filter_map(|site| {
            let role = match (site.role, self.meaning(site.meaning)) {
                (Role::Import, Meaning::Imported(_)) => return None,
                (Role::Other, _) => "",
                (Role::Call, _) => "call ",
                (Role::Supertype, _) => "supertype ",
                (Role::Import, _) => "imported ",
            };
            Some((site.line, format!("{role}{}", self.spell(site.meaning, 0))))
        });
        let mut items: Vec<_> = imports.chain(facts).chain(sites).collect();
        items.sort_by_key(|(line, _)| *line);
        for row in items.chunk_by(|a, b| a.0 == b.0) {
            let texts: Vec<_> = row.iter().map(|(_, text)| text.as_str()).collect();
            writeln!(formatter, "{}: {}", row[0].0, texts.join("; "))?;
        }
        Ok(())
    }
}

impl Uses {
    fn spell(&self, meaning: MeaningId, depth: usize) -> String {
        let inner = |meaning| self.spell(meaning, depth + 1);
        match self.meaning(meaning) {
            _ if depth > MAX_DEPTH => "…".into(),
            Meaning::Unknown => "?".into(),
            Meaning::Free(name) => self.names.get(name).into(),
            Meaning::Defined(name, line) => format!("{}@{line}", self.names.get(name)),
            Meaning::Imported(position) => {
                let import = self.imports.get(position as usize).copied().unwrap_or_default();
                format!("{{{}:{}}}", self.names.get(import.module), self.names.get(import.name))
            }
            Meaning::Member(owner, name) => format!("{}.{}", inner(owner), self.names.get(name)),
            Meaning::Result(callee) => format!("{}()", inner(callee)),
            Meaning::Super(subtype) => format!("super({})", inner(subtype)),
            Meaning::Either(first, second) => format!("({}|{})", inner(first), inner(second)),
        }
    }
}
