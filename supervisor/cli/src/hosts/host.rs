//! The agent hosts, and where each keeps its servers.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

/// A program that runs agents.
#[derive(Debug)]
pub struct Host {
    /// As a command line names it.
    pub id: &'static str,
    /// As its makers do.
    pub name: &'static str,
    /// What its user does for a new server to be taken up.
    pub next_step: &'static str,
    pub(crate) syntax: Syntax,
    program: &'static str,
    /// The folder that shows that it has run here.
    own_folder: fn(&Places) -> PathBuf,
    user_file: fn(&Places, PathBuf) -> PathBuf,
    project_file: Option<&'static str>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Syntax {
    Json { servers: &'static str, names_type: bool },
    Toml,
}

const USUAL: Syntax = Syntax::Json { servers: "mcpServers", names_type: false };

/// Every host that xerj can set up.
pub static HOSTS: [Host; 6] = [
    Host {
        id: "claude-code",
        name: "Claude Code",
        next_step: "start `claude` in the folder, and approve the server if it asks",
        syntax: USUAL,
        program: "claude",
        own_folder: |places| moved("CLAUDE_CONFIG_DIR").unwrap_or(places.home.join(".claude")),
        user_file: |places, _| {
            moved("CLAUDE_CONFIG_DIR").unwrap_or(places.home.clone()).join(".claude.json")
        },
        project_file: Some(".mcp.json"),
    },
    Host {
        id: "claude-desktop",
        name: "Claude Desktop",
        next_step: "quit it and start it again",
        syntax: USUAL,
        program: "claude-desktop",
        own_folder: |places| places.settings.join("Claude"),
        user_file: |_, own| own.join("claude_desktop_config.json"),
        project_file: None,
    },
    Host {
        id: "cursor",
        name: "Cursor",
        next_step: "open the folder, and turn the server on in its MCP settings",
        syntax: USUAL,
        program: "cursor",
        own_folder: |places| places.home.join(".cursor"),
        user_file: |_, own| own.join("mcp.json"),
        project_file: Some(".cursor/mcp.json"),
    },
    Host {
        id: "vscode",
        name: "VS Code",
        next_step: "open the folder, and trust the server when it asks",
        syntax: Syntax::Json { servers: "servers", names_type: true },
        program: "code",
        own_folder: |places| places.settings.join("Code"),
        user_file: |_, own| own.join("User/mcp.json"),
        project_file: Some(".vscode/mcp.json"),
    },
    Host {
        id: "codex",
        name: "Codex",
        next_step: "start `codex` in the folder, and trust the project",
        syntax: Syntax::Toml,
        program: "codex",
        own_folder: |places| moved("CODEX_HOME").unwrap_or(places.home.join(".codex")),
        user_file: |_, own| own.join("config.toml"),
        project_file: Some(".codex/config.toml"),
    },
    Host {
        id: "gemini",
        name: "Gemini CLI",
        next_step: "start `gemini` in the folder, and trust it",
        syntax: USUAL,
        program: "gemini",
        own_folder: |places| places.home.join(".gemini"),
        user_file: |_, own| own.join("settings.json"),
        project_file: Some(".gemini/settings.json"),
    },
];

/// Where a server is offered.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Reach {
    /// In the project alone, if the host has a file for that.
    Project,
    /// Wherever the user works.
    User,
}

/// The folders that hosts' files lie in.
#[derive(Debug)]
pub struct Places {
    /// What the server is to index: absolute, with links resolved.
    pub project: PathBuf,
    home: PathBuf,
    /// Where desktop programs keep their settings.
    settings: PathBuf,
}

impl Places {
    /// By the environment.
    pub fn of_user(project: PathBuf) -> Result<Self> {
        let home = env::home_dir().filter(|home| home.is_absolute());
        let home = home.context("there is no home folder to find agent hosts in; set HOME")?;
        let settings = match cfg!(target_os = "macos") {
            true => home.join("Library/Application Support"),
            false => moved("XDG_CONFIG_HOME").unwrap_or(home.join(".config")),
        };
        Ok(Self { project, home, settings })
    }

    pub(crate) fn of_project(&self, project: PathBuf) -> Self {
        Self { project, home: self.home.clone(), settings: self.settings.clone() }
    }
}

impl Host {
    /// Whether its program or its settings are on this machine.
    pub fn is_present(&self, places: &Places) -> bool {
        (self.own_folder)(places).is_dir()
            || self.file(places, Reach::User).exists()
            || on_path(self.program).next().is_some()
    }

    /// One for each of its files.
    pub fn reaches(&self) -> &'static [Reach] {
        if self.project_file.is_some() { &[Reach::Project, Reach::User] } else { &[Reach::User] }
    }

    /// The file need not exist.
    pub(crate) fn file(&self, places: &Places, reach: Reach) -> PathBuf {
        match self.project_file {
            Some(file) if reach == Reach::Project => places.project.join(file),
            _ => (self.user_file)(places, (self.own_folder)(places)),
        }
    }
}

/// Each file of that name in the folders of `PATH`.
pub fn on_path(program: &str) -> impl Iterator<Item = PathBuf> {
    let folders: Vec<_> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
    let files = folders.into_iter().map(move |folder| folder.join(program));
    files.filter(|file| file.is_absolute() && file.is_file())
}

fn moved(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).filter(|path| Path::new(path).is_absolute()).map(Into::into)
}
