//! Small source trees that several tests use as fixtures.

/// Three source files. `merge_segments` is defined at `src/lib.rs:7` and `src/ingest.py:6`, and
/// called in `src/caller.py`.
pub(crate) const CODE: &[(&str, &str)] = &[
    (
        "src/lib.rs",
        "//! Segments.

pub struct SegmentReader {
    offset: u64,
}

pub fn merge_segments(a: u64, b: u64) -> u64 {
    a + b
}
",
    ),
    (
        "src/ingest.py",
        "class IngestPipeline:
    def replay_journal(self):
        return self.offset


def merge_segments(parts):
    return sorted(parts)
",
    ),
    (
        "src/caller.py",
        "from ingest import merge_segments


def merge_all():
    return merge_segments([])
",
    ),
];

/// A project with two functions named `total`, one of which is imported under an alias. It also has
/// a test file, a C prototype and a README.
pub(crate) const SHOP: &[(&str, &str)] = &[
    ("shop/tax.py", "def total(prices):\n    return sum(prices) * 1.2\n"),
    ("shop/stats.py", "def total(values):\n    return sum(values)\n"),
    (
        "shop/cart.py",
        "from shop.tax import total as with_tax\n\n\nclass Cart:\n    def due(self):\n        \
         # what the user pays\n        return with_tax(self.prices)\n",
    ),
    (
        "shop/report.py",
        "from shop.stats import total\n\n\ndef monthly(days):\n    return total(days)\n",
    ),
    ("a_test.py", "def due():\n    return sum([])\n"),
    ("till/drawer.h", "int open_drawer(void);\n"),
    ("till/usb/drawer.c", "/* Rings too. */\nint open_drawer(void) {\n    return 1;\n}\n"),
    ("README.md", "# Shop\n\nIt sells lanterns.\n\n## Refunds\n\nA refund takes a week.\n"),
];

/// The paths of [`CODE`], sorted.
pub(crate) const CODE_PATHS: [&str; 3] = ["src/caller.py", "src/ingest.py", "src/lib.rs"];

/// Two notes with the words `checkpoint` and `journal`. Only the runbook has them as a phrase.
pub(crate) const NOTES: &[(&str, &str)] = &[
    ("runbook.md", "# Runbook\n\nAfter a crash the node replays the checkpoint journal.\n"),
    ("onboarding.md", "# Onboarding\n\nKeep a journal, and ask your lead for a checkpoint.\n"),
];

/// Writes `count` Python files across seven folders. Each file defines 20 unique functions.
pub(crate) fn write_many(root: &std::path::Path, count: usize) {
    for file in 0..count {
        let function = |n| format!("def step_{file}_{n}(value):\n    return value + {n}\n\n\n");
        let folder = root.join(format!("part{}", file % 7));
        std::fs::create_dir_all(&folder).unwrap();
        std::fs::write(
            folder.join(format!("m{file}.py")),
            (0..20).map(function).collect::<String>(),
        )
        .unwrap();
    }
}
