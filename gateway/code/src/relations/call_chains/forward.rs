//! Finds the calls in a definition, including the overrides that they may be dispatched to.

use std::collections::HashMap;

use xerj_proto::uses::UseRole;
use xerj_resolve::{ResolvedUse, Resolver, SymbolDef, Verdict};

use super::Hop;
use crate::relations::{FolderSearch, Resolution};

/// The number of files that may define a method's name for all of them to be tried as overrides.
const MAX_OVERRIDING_FILES: usize = 24;

/// A call of a method whose name is too common to try every override.
struct OpenCall {
    caller: SymbolDef,
    line: u32,
    usage: ResolvedUse,
    /// The number of methods of that name that it has been compared with.
    compared: usize,
}

/// The forward half of a search.
pub(super) struct CallFinder<'a> {
    search: &'a FolderSearch<'a>,
    resolver: Resolver<'a>,
    open_calls: HashMap<String, Vec<OpenCall>>,
    /// The methods that are known to lead to the search's end, by their names.
    useful_methods: HashMap<String, Vec<SymbolDef>>,
}

impl<'a> CallFinder<'a> {
    pub(super) fn new(search: &'a FolderSearch<'a>) -> Self {
        let resolver = Resolver::new(search.sources);
        Self { search, resolver, open_calls: HashMap::new(), useful_methods: HashMap::new() }
    }

    /// Returns the calls in a definition whose targets are known.
    pub(super) fn calls_in(&mut self, caller: &SymbolDef, ends: &[SymbolDef]) -> Vec<Hop> {
        let source = &caller.file;
        let symbol = caller.symbol();
        let first = source.uses.sites.partition_point(|site| site.line < symbol.line);
        let sites =
            source.uses.sites[first..].iter().take_while(|site| site.line <= symbol.end_line);
        let mut hops = Vec::new();
        for site in sites.filter(|site| site.role == UseRole::Call) {
            let usage = self.resolver.resolve(source, site);
            // A function that is only defined inside the caller may never be called by it.
            let is_direct = !caller.is_function()
                || source
                    .enclosing_def(site.line)
                    .is_none_or(|def| def == *caller || def.is_type());
            let resolution = Resolution::of(is_direct && !usage.is_uncertain());
            // Calling a type runs its constructor, which is another of the call's definitions.
            let callees = usage.definitions().filter(|def| !def.is_type() || ends.contains(def));
            hops.extend(callees.map(|callee| Hop::new(caller, site.line, callee, resolution)));

            let is_method =
                |def: &&SymbolDef| def.is_function() && def.is_member() && !def.is_constructor();
            let Some(name) = usage.definitions().find(is_method).map(|def| def.name().to_owned())
            else {
                continue;
            };
            let call = OpenCall { caller: caller.clone(), line: site.line, usage, compared: 0 };
            let files = self.search.sources.files_defining(&name);
            if files.len() > MAX_OVERRIDING_FILES {
                self.open_calls.entry(name).or_default().push(call);
                continue;
            }
            for file in files.iter().filter_map(|file| self.search.sources.file(file.id)) {
                hops.extend(file.named(&name).filter_map(|def| call.hop_to(&self.resolver, &def)));
            }
        }
        hops
    }

    /// Records that a definition leads to the search's end.
    pub(super) fn add_useful(&mut self, def: &SymbolDef) {
        if def.is_function() && def.is_member() {
            self.useful_methods.entry(def.name().to_owned()).or_default().push(def.clone());
        }
    }

    /// Returns the new calls of common methods that may be dispatched to a useful one.
    pub(super) fn connect(&mut self) -> Vec<Hop> {
        let mut hops = Vec::new();
        for (name, calls) in &mut self.open_calls {
            let Some(methods) = self.useful_methods.get(name) else { continue };
            for call in calls {
                let new_methods = methods[call.compared..].iter();
                hops.extend(new_methods.filter_map(|method| call.hop_to(&self.resolver, method)));
                call.compared = methods.len();
            }
        }
        hops
    }
}

impl OpenCall {
    /// Returns a hop if the call may be dispatched to `method`.
    fn hop_to(&self, resolver: &Resolver<'_>, method: &SymbolDef) -> Option<Hop> {
        let verdict = resolver.judge(&self.usage, &[method.clone()].into_iter().collect());
        matches!(verdict, Verdict::Possible)
            .then(|| Hop::new(&self.caller, self.line, method, Resolution::ByName))
    }
}
