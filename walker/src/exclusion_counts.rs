//! Counts the paths that each rule has excluded.

use std::collections::HashMap;

use xerj_proto::LeftOut;

/// The maximum number of rules that are counted separately. A monorepo can have thousands, so the
/// rest share one count.
const MAX_NAMED_RULES: usize = 100;
const OTHER_RULES: &str = "other rules";

/// The count and one example path for each rule, keyed by the rule's label.
#[derive(Clone, Default)]
pub(crate) struct ExclusionCounts(HashMap<String, LeftOut>);

impl ExclusionCounts {
    pub(crate) fn count(&mut self, path: &str, label: &str) {
        if let Some(rule) = self.0.get_mut(label) {
            rule.count += 1;
            return;
        }
        // The limit applies only to patterns from ignore files, whose labels contain ": ". They
        // must not hide a built-in rule.
        let is_named = self.0.len() < MAX_NAMED_RULES || !label.contains(": ");
        let label = if is_named { label } else { OTHER_RULES };
        let first = || LeftOut { rule: label.to_owned(), count: 0, example: path.to_owned() };
        self.0.entry(label.to_owned()).or_insert_with(first).count += 1;
    }

    /// Adds the rules that first applied in a partial pass. Known rules keep their counts, because
    /// that pass may have seen the same paths again.
    pub(crate) fn add_new_rules(&mut self, partial: &Self) {
        for (label, rule) in &partial.0 {
            if !self.0.contains_key(label) {
                self.count(&rule.example, label);
            }
        }
    }

    /// Returns the rules in descending order of their counts.
    pub(crate) fn to_list(&self) -> Vec<LeftOut> {
        let mut rules: Vec<_> = self.0.values().cloned().collect();
        rules.sort_by(|left, right| {
            right.count.cmp(&left.count).then_with(|| left.rule.cmp(&right.rule))
        });
        rules
    }
}
