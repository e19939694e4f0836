//! Tests output that is meant for a person: colours on a terminal, help, man pages and completions.

use std::fs::File;
use std::io::Read;
use std::process::Command;

use rustix::fs::{Mode, OFlags};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};

use crate::harness::{Node, RunCommand, ScratchDir};

/// Runs a command on a pseudo-terminal, and returns its output with each `ESC [` replaced by `<`.
fn on_terminal(mut command: Command, variables: &[(&str, &str)]) -> String {
    let controller = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    rustix::io::fcntl_setfd(&controller, rustix::io::FdFlags::CLOEXEC).unwrap();
    grantpt(&controller).and_then(|()| unlockpt(&controller)).unwrap();
    let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
    let terminal =
        rustix::fs::open(ptsname(&controller, []).unwrap(), flags, Mode::empty()).unwrap();
    command.env("TERM", "xterm").envs(variables.iter().copied()).stdout(terminal);
    assert!(command.output().unwrap().status.success());
    drop(command);
    let mut output = Vec::new();
    // On Linux, reading a closed terminal ends with an error instead of end-of-file.
    let _ = File::from(controller).read_to_end(&mut output);
    String::from_utf8(output).unwrap().replace("\x1b[", "<")
}

#[test]
fn a_terminal_gets_colours_and_paths_from_the_current_folder() {
    let node = Node::insecure();
    node.index("shop", &[("src/tax.py", "RATE = 1\n"), ("docs/a.md", "")]);
    let grep = |flags: &[&str]| {
        let mut command = node.xerj(&["grep", "= 1"]);
        command.args(flags).current_dir(node.scratch.path("shop/docs"));
        command
    };
    let coloured = on_terminal(grep(&[]), &[]);
    assert!(
        coloured.starts_with("<35m../src/tax.py<0m:<32m1<0m") && coloured.contains("<31m= 1<0m"),
        "{coloured}"
    );
    let plain = on_terminal(grep(&[]), &[("NO_COLOR", "1")]);
    assert!(plain.starts_with("../src/tax.py:1  ") && !plain.contains('<'), "{plain}");
    assert!(grep(&[]).run().stdout.starts_with("src/tax.py:1  "));
    assert!(grep(&["--color", "always"]).run().stdout.starts_with("\x1b[35msrc/tax.py"));
}

#[test]
fn each_command_has_help_with_examples_a_man_page_and_completions() {
    let scratch = ScratchDir::new();
    let output = |args: &[&str]| scratch.xerj(args).run().exits(0).stdout;
    let help = output(&["--help"]);
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let commands = listed.map_while(|line| line.split_whitespace().next());
    let commands: Vec<_> = commands.filter(|command| *command != "help").collect();
    assert!(commands.len() > 15 && output(&["man"]).contains(".TH xerj 1"));
    output(&["man", "pages"]);
    let completions = ["bash", "zsh", "fish"].map(|shell| output(&["completions", shell]));
    for command in commands {
        assert!(output(&[command, "--help"]).contains("Examples:"), "{command}");
        assert!(scratch.path(&format!("pages/xerj-{command}.1")).exists(), "{command}");
        assert!(completions.iter().all(|script| script.contains(command)), "{command}");
    }
}
