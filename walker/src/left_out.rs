//! Counts the paths that each rule has left out.

use std::collections::HashMap;

use xerj_proto::LeftOut;

/// Past this, further rules are counted together: a monorepo can have thousands.
const MAX_NAMED_RULES: usize = 100;
const OTHER_RULES: &str = "other rules";

/// The key is the rule's label.
#[derive(Clone, Default)]
pub(crate) struct LeftOutCounts(HashMap<String, LeftOut>);

impl LeftOutCounts {
    pub(crate) fn count(&mut self, path: &str, label: &str) {
        if let Some(rule) = self.0.get_mut(label) {
            rule.count += 1;
            return;
        }
        // The limit is for the user's patterns, which must not hide a rule of xerj's own.
        let is_named = self.0.len() < MAX_NAMED_RULES || !label.contains(": ");
        let label = if is_named { label } else { OTHER_RULES };
        let first = || LeftOut { rule: label.to_owned(), count: 0, example: path.to_owned() };
        self.0.entry(label.to_owned()).or_insert_with(first).count += 1;
    }

    /// Adds the rules that a pass over part of the folder met first. The others keep their counts,
    /// since that pass may have met the same paths again.
    pub(crate) fn add_new_rules(&mut self, partial: &Self) {
        for (label, rule) in &partial.0 {
            if !self.0.contains_key(label) {
                self.count(&rule.example, label);
            }
        }
    }

    /// The rules, those that left out most first.
    pub(crate) fn to_list(&self) -> Vec<LeftOut> {
        let mut rules: Vec<_> = self.0.values().cloned().collect();
        rules.sort_by(|left, right| {
            right.count.cmp(&left.count).then_with(|| left.rule.cmp(&right.rule))
        });
        rules
    }
}
