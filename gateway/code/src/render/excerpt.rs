//! A file's lines with their numbers, cut to a size.

use crate::render::size;

/// Stands for lines, or for part of a line, that are left out.
pub(crate) const GAP: &str = "…";

/// The lines of a hit's `text`, whose last line has no end and may be empty.
pub(crate) fn lines_of(text: &str) -> impl Iterator<Item = &str> {
    text.split('\n').map(|line| line.strip_suffix('\r').unwrap_or(line))
}

/// At most `width` characters from the start.
pub(crate) fn clip(line: &str, width: usize) -> String {
    clip_around(line, 0, width)
}

/// At most `width` characters, with the byte `at` a third of the way in.
pub(crate) fn clip_around(line: &str, at: usize, width: usize) -> String {
    let length = line.chars().count();
    if length <= width {
        return line.to_owned();
    }
    let position = line[..line.floor_char_boundary(at)].chars().count();
    let start = position.saturating_sub(width / 3).min(length - width);
    let kept: String = line.chars().skip(start).take(width).collect();
    let mark = |is_cut| if is_cut { GAP } else { "" };
    format!("{}{kept}{}", mark(start > 0), mark(start + width < length))
}

/// One line, with its number as wide as that of `last`.
pub(crate) fn numbered(number: u32, last: u32, text: &str) -> String {
    let width = last.max(1).ilog10() as usize + 1;
    if text.is_empty() { format!("{number:>width$}") } else { format!("{number:>width$}  {text}") }
}

/// Lines without the indentation that they all have.
pub(crate) fn dedented<'a>(lines: &[&'a str]) -> Vec<&'a str> {
    let indentation = |line: &&str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let shared = lines.iter().filter(|line| !line.trim().is_empty()).map(indentation).min();
    let dedent = |line: &&'a str| line.trim_end().get(shared.unwrap_or(0)..).unwrap_or_default();
    lines.iter().map(dedent).collect()
}

/// Numbered lines, of which some matter more than others.
pub(crate) struct Excerpt {
    lines: Vec<String>,
    /// Every position in `lines`, the one to keep longest first.
    order: Vec<usize>,
    /// How many of `order` are kept whatever the room.
    essential: usize,
}

impl Excerpt {
    /// Keeps the first line, then `best` in order, and then what is nearest to those.
    pub(crate) fn new(first: u32, texts: &[String], best: &[u32]) -> Self {
        let last = first + texts.len().saturating_sub(1) as u32;
        let lines = texts.iter().zip(first..).map(|(text, number)| numbered(number, last, text));
        let best = best.iter().filter(|line| (first..=last).contains(line));
        let mut anchors = vec![0];
        anchors.extend(best.map(|line| (line - first) as usize));
        let distance = |position: usize| {
            // What follows a line explains it more often than what comes before.
            let from = |(rank, anchor): (usize, &usize)| match position.checked_sub(*anchor) {
                Some(0) => (0, rank),
                Some(after) => (after * 2 + if rank == 0 { 1 } else { rank - 1 }, rank),
                None => ((anchor - position) * 3 + rank - 1, rank),
            };
            anchors.iter().enumerate().map(from).min()
        };
        let mut order: Vec<usize> = (0..texts.len()).collect();
        order.sort_by_cached_key(|position| distance(*position));
        let essential = if anchors.get(1).is_some_and(|best| *best > 0) { 2 } else { 1 };
        Self { lines: lines.collect(), order, essential }
    }

    pub(crate) fn whole_size(&self) -> usize {
        size(&self.lines)
    }

    pub(crate) fn least_size(&self) -> usize {
        size(&self.keeping(self.essential)).min(self.whole_size())
    }

    /// As many lines as fit in `room`, with each gap marked.
    pub(crate) fn within(&self, room: usize) -> Vec<String> {
        if self.whole_size() <= room {
            return self.lines.clone();
        }
        let counts: Vec<usize> = (self.essential + 1..self.lines.len()).collect();
        let fitting = counts.partition_point(|count| size(&self.keeping(*count)) <= room);
        self.keeping(self.essential + fitting)
    }

    fn keeping(&self, count: usize) -> Vec<String> {
        let mut is_kept = vec![false; self.lines.len()];
        self.order.iter().take(count).for_each(|position| is_kept[*position] = true);
        let mut shown = Vec::new();
        for (position, line) in self.lines.iter().enumerate() {
            if is_kept[position] {
                shown.push(line.clone());
            } else if is_kept[position - 1] {
                shown.push(GAP.to_owned());
            }
        }
        shown
    }
}

/// Divides `room` among `wants`. What a modest one leaves goes to the others, and the first, which
/// is the likeliest answer, counts double.
pub(crate) fn shares(wants: &[usize], mut room: usize) -> Vec<usize> {
    let weight = |position: usize| if position == 0 { 2 } else { 1 };
    let mut modest_first: Vec<usize> = (0..wants.len()).collect();
    modest_first.sort_by_key(|position| wants[*position] / weight(*position));
    let (mut shares, mut weights_left) = (vec![0; wants.len()], wants.len() + 1);
    for position in modest_first {
        shares[position] = wants[position].min(room / weights_left * weight(position));
        room -= shares[position];
        weights_left -= weight(position);
    }
    shares
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_line_is_cut_around_a_place() {
        assert_eq!(clip_around("éééééééXéééééééé", 14, 6), "…ééXééé…");
        assert_eq!(clip_around("abcdefgh", 7, 3), "…fgh");
        assert_eq!(clip("abcdefgh", 3), "abc…");
    }

    #[test]
    fn the_first_and_the_best_lines_outlast_the_others() {
        let excerpt = Excerpt::new(1, &vec!["line".to_owned(); 9], &[6, 77]);
        assert_eq!(excerpt.within(0), ["1  line", "…", "6  line", "…"]);
        assert_eq!(excerpt.within(32), ["1  line", "…", "6  line", "7  line", "…"]);
        assert_eq!(excerpt.within(72).len(), 9);
    }

    #[test]
    fn room_that_one_leaves_goes_to_the_others() {
        assert_eq!(shares(&[900, 10, 900], 310), [200, 10, 100]);
    }
}
