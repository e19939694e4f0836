//! Lists the supported agent hosts, and where each one keeps its MCP servers.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

/// A program that runs agents and starts their MCP servers.
#[derive(Debug)]
pub(crate) struct Host {
    /// The host's name on xerj's command line.
    pub(crate) id: &'static str,
    /// The host's product name.
    pub(crate) name: &'static str,
    /// The instruction that tells the user how to make the host load a new server.
    pub(crate) next_step: &'static str,
    pub(crate) syntax: ConfigSyntax,
    /// Whether the host reads a project's file only when it is started at the top of the project.
    pub(crate) misses_subfolders: bool,
    /// The name of the host's executable.
    program: &'static str,
    /// Returns the host's settings directory, which exists if the host has run on this machine.
    settings_dir: fn(&HostDirs) -> PathBuf,
    /// Returns the path of the user's configuration file, given the settings directory.
    user_file: fn(&HostDirs, PathBuf) -> PathBuf,
    /// The path of the configuration file inside a project, if the host supports one.
    project_file: Option<&'static str>,
}

/// The syntax of a host's configuration file.
#[derive(Clone, Copy, Debug)]
pub(crate) enum ConfigSyntax {
    Json {
        /// The key of the object that holds the servers.
        servers: &'static str,
        /// Whether each entry must have `"type": "stdio"`.
        has_type_field: bool,
    },
    /// Codex's syntax, whose entries also have settings for deferral and for the environment.
    Toml,
}

const MCP_SERVERS_JSON: ConfigSyntax =
    ConfigSyntax::Json { servers: "mcpServers", has_type_field: false };

/// Every host that xerj can set up.
pub(crate) static HOSTS: [Host; 6] = [
    Host {
        id: "claude-code",
        name: "Claude Code",
        next_step: "start `claude` in the folder, and approve the server if it asks",
        syntax: MCP_SERVERS_JSON,
        misses_subfolders: false,
        program: "claude",
        settings_dir: |dirs| {
            path_from_env("CLAUDE_CONFIG_DIR").unwrap_or(dirs.home.join(".claude"))
        },
        user_file: |dirs, _| {
            path_from_env("CLAUDE_CONFIG_DIR").unwrap_or(dirs.home.clone()).join(".claude.json")
        },
        project_file: Some(".mcp.json"),
    },
    Host {
        id: "claude-desktop",
        name: "Claude Desktop",
        next_step: "quit it and start it again",
        syntax: MCP_SERVERS_JSON,
        misses_subfolders: false,
        program: "claude-desktop",
        settings_dir: |dirs| dirs.settings.join("Claude"),
        user_file: |_, settings_dir| settings_dir.join("claude_desktop_config.json"),
        project_file: None,
    },
    Host {
        id: "cursor",
        name: "Cursor",
        next_step: "open the folder, and turn the server on in its MCP settings",
        syntax: MCP_SERVERS_JSON,
        misses_subfolders: false,
        program: "cursor",
        settings_dir: |dirs| dirs.home.join(".cursor"),
        user_file: |_, settings_dir| settings_dir.join("mcp.json"),
        project_file: Some(".cursor/mcp.json"),
    },
    Host {
        id: "vscode",
        name: "VS Code",
        next_step: "open the folder, and trust the server when it asks",
        syntax: ConfigSyntax::Json { servers: "servers", has_type_field: true },
        misses_subfolders: false,
        program: "code",
        settings_dir: |dirs| dirs.settings.join("Code"),
        user_file: |_, settings_dir| settings_dir.join("User/mcp.json"),
        project_file: Some(".vscode/mcp.json"),
    },
    Host {
        id: "codex",
        name: "Codex",
        next_step: "start `codex` in the folder, and trust the project",
        syntax: ConfigSyntax::Toml,
        misses_subfolders: false,
        program: "codex",
        settings_dir: |dirs| path_from_env("CODEX_HOME").unwrap_or(dirs.home.join(".codex")),
        user_file: |_, settings_dir| settings_dir.join("config.toml"),
        project_file: Some(".codex/config.toml"),
    },
    Host {
        id: "gemini",
        name: "Gemini CLI",
        next_step: "start `gemini` in the folder, and trust it",
        syntax: MCP_SERVERS_JSON,
        misses_subfolders: true,
        program: "gemini",
        settings_dir: |dirs| {
            path_from_env("GEMINI_CLI_HOME").unwrap_or(dirs.home.clone()).join(".gemini")
        },
        user_file: |_, settings_dir| settings_dir.join("settings.json"),
        project_file: Some(".gemini/settings.json"),
    },
];

/// Selects one of a host's configuration files.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum ConfigScope {
    /// The project's file, or the user's file if the host has no file for projects.
    Project,
    /// The user's file, which applies to every project.
    User,
}

/// The directories under which hosts keep their configuration files.
#[derive(Debug)]
pub(crate) struct HostDirs {
    /// The folder that the server indexes. The path is absolute, with symbolic links resolved.
    pub(crate) project: PathBuf,
    home: PathBuf,
    /// The directory in which desktop programs keep their settings.
    settings: PathBuf,
}

impl HostDirs {
    /// Finds the current user's directories from the environment.
    pub(crate) fn from_env(project: PathBuf) -> Result<Self> {
        let home = env::home_dir().filter(|home| home.is_absolute());
        let home = home.context("there is no home folder to find agent hosts in; set HOME")?;
        let settings = if cfg!(target_os = "macos") {
            home.join("Library/Application Support")
        } else {
            path_from_env("XDG_CONFIG_HOME").unwrap_or(home.join(".config"))
        };
        Ok(Self { project, home, settings })
    }

    pub(crate) fn with_project(&self, project: PathBuf) -> Self {
        Self { project, home: self.home.clone(), settings: self.settings.clone() }
    }
}

impl Host {
    /// Returns whether the host hides a server's tools and clears its environment, unless the
    /// server's entry says otherwise.
    pub(crate) fn is_codex(&self) -> bool {
        matches!(self.syntax, ConfigSyntax::Toml)
    }

    /// Returns whether the host's executable or its settings exist on this machine.
    pub(crate) fn is_present(&self, dirs: &HostDirs) -> bool {
        (self.settings_dir)(dirs).is_dir()
            || self.file(dirs, ConfigScope::User).exists()
            || find_on_path(self.program).next().is_some()
    }

    /// Returns the scopes for which the host has a configuration file.
    pub(crate) fn scopes(&self) -> &'static [ConfigScope] {
        if self.project_file.is_some() {
            &[ConfigScope::Project, ConfigScope::User]
        } else {
            &[ConfigScope::User]
        }
    }

    /// Returns the path of a configuration file, which need not exist.
    pub(crate) fn file(&self, dirs: &HostDirs, scope: ConfigScope) -> PathBuf {
        match self.project_file {
            Some(file) if scope == ConfigScope::Project => dirs.project.join(file),
            _ => (self.user_file)(dirs, (self.settings_dir)(dirs)),
        }
    }
}

/// Returns every file with this name in the directories of `PATH`.
pub(crate) fn find_on_path(program: &str) -> impl Iterator<Item = PathBuf> {
    let folders: Vec<_> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
    let files = folders.into_iter().map(move |folder| folder.join(program));
    files.filter(|file| file.is_absolute() && file.is_file())
}

/// Returns the value of an environment variable, if it is an absolute path.
fn path_from_env(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).filter(|path| Path::new(path).is_absolute()).map(Into::into)
}
