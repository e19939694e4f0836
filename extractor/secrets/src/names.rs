//! Recognises by their names the files that conventionally store secrets.

const ENVIRONMENT: &str = "environment files";
const CREDENTIALS: &str = "credential files";
const HISTORIES: &str = "shell histories";

const TERRAFORM_STATE: &str = "Terraform state files";
const KUBECONFIGS: &str = "kubeconfig files";

/// These names count with or without a leading dot, which dotfiles repositories often drop.
const CREDENTIAL_NAMES: &[&str] = &[
    "_netrc",
    "application_default_credentials.json",
    "authinfo",
    "credentials.tfrc.json",
    "dockercfg",
    "dockerconfigjson",
    "git-credentials",
    "master.key",
    "netrc",
    "npmrc",
    "pgpass",
    "pgpass.conf",
    "pypirc",
    "rclone.conf",
    "s3cfg",
    "terraformrc",
];

/// These names count only with their dot, because they are ordinary words without it.
const HIDDEN_CREDENTIAL_NAMES: &[&str] = &[
    ".boto",
    ".credentials.json",
    ".databrickscfg",
    ".fetchmailrc",
    ".htdigest",
    ".htpasswd",
    ".msmtprc",
    ".my.cnf",
    ".mylogin.cnf",
    ".passwd-s3fs",
    ".pg_service.conf",
    ".secret",
    ".secrets",
    ".smbcredentials",
    ".vault-pass",
    ".vault-password",
    ".vault-token",
    ".vault_pass",
    ".vault_password",
];

/// These files are recognised by their directory and their name together.
const CREDENTIAL_PATHS: &[(&str, &str)] = &[
    (".aws", "credentials"),
    (".azure", "accesstokens.json"),
    (".azure", "msal_token_cache.json"),
    (".cargo", "credentials"),
    (".cargo", "credentials.toml"),
    (".codex", "auth.json"),
    (".composer", "auth.json"),
    (".docker", "config.json"),
    (".gem", "credentials"),
    (".kaggle", "kaggle.json"),
    (".m2", "settings-security.xml"),
    (".pulumi", "credentials.json"),
    ("aws", "credentials"),
    ("composer", "auth.json"),
    ("containers", "auth.json"),
    ("gcloud", "access_tokens.db"),
    ("gcloud", "credentials.db"),
    ("gh", "hosts.yml"),
    ("git", "credentials"),
    ("github-copilot", "apps.json"),
    ("github-copilot", "hosts.json"),
    ("huggingface", "token"),
    ("pypoetry", "auth.toml"),
];

const ENVIRONMENT_NAMES: &[&str] =
    &[".dev.vars", ".environment", ".envvars", ".flaskenv", ".renviron"];

/// These words mark a file that shows which settings exist, and holds no real values.
const TEMPLATE_WORDS: &[&str] = &[
    "dist", "example", "examples", "j2", "jinja", "sample", "samples", "schema", "skel",
    "template", "tmpl", "tpl",
];

/// A file with one of these extensions is about a store, such as `.env.d.ts`. PHP and shell are
/// absent, because frameworks write real values to `.env.local.php` and `.env.sh`.
const SOURCE_EXTENSIONS: &[&str] = &[
    "c", "cjs", "cpp", "cs", "cts", "go", "h", "html", "java", "js", "jsx", "kt", "md", "mdx",
    "mjs", "mts", "py", "rb", "rs", "rst", "tf", "ts", "tsx",
];

/// The deployment stages that appear in names such as `app.env.production`.
const STAGES: &[&str] =
    &["dev", "development", "live", "local", "prod", "production", "secret", "secrets", "staging"];

/// The suffixes that editors, people and compressors add to the name of a copy.
const COPY_EXTENSIONS: &[&str] = &[
    "back", "backup", "bak", "bk", "bkp", "copy", "gz", "gzip", "local", "new", "old", "orig",
    "rej", "save", "saved", "swn", "swo", "swp", "symlink", "temp", "tmp", "txt", "zst", "zstd",
];

/// Returns the kind of secret store that the file at `path` is, as a plural noun for messages.
///
/// The path may be absolute or relative. Such a file is never indexed, even if Git tracks it.
pub fn secret_store_kind(path: &str) -> Option<&'static str> {
    if xerj_proto::failpoint::is_set("keep_secrets", path) {
        return None;
    }
    let mut components = path.rsplit('/').map(normalize_name);
    let file_name = components.next()?;
    let folder = components.next().unwrap_or_default();
    let mut name = file_name.as_str();
    if name.starts_with('.') && path.rsplit('/').skip(1).take(2).any(|above| above == ".envs") {
        return (!name.starts_with(".git") && !is_template(name)).then_some(ENVIRONMENT);
    }
    loop {
        if let Some(kind) = kind_of(&folder, name) {
            return (!is_template(&file_name)).then_some(kind);
        }
        name = original_name(name)?;
    }
}

/// Returns a name in lower case, with chezmoi's and Stow's prefixes for hidden files resolved.
fn normalize_name(component: &str) -> String {
    let lowercase = component.to_ascii_lowercase();
    let name = lowercase.strip_prefix("private_").unwrap_or(&lowercase);
    match name.strip_prefix("dot_").or_else(|| name.strip_prefix("dot-")) {
        Some(rest) => format!(".{rest}"),
        None => name.to_owned(),
    }
}

fn kind_of(folder: &str, name: &str) -> Option<&'static str> {
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    if SOURCE_EXTENSIONS.contains(&extension) {
        return None;
    }
    let undotted = name.trim_start_matches('.');
    if is_environment_file(name) {
        Some(ENVIRONMENT)
    } else if extension == "tfstate" || name.contains(".tfstate.") {
        Some(TERRAFORM_STATE)
    } else if is_kubeconfig(folder, undotted, extension) {
        Some(KUBECONFIGS)
    } else if CREDENTIAL_NAMES.contains(&undotted)
        || HIDDEN_CREDENTIAL_NAMES.contains(&name)
        || CREDENTIAL_PATHS.contains(&(folder, undotted))
        || (folder == "credentials" && extension == "key")
        || (extension == "tfvars" && name.starts_with("secret"))
    {
        Some(CREDENTIALS)
    } else if name == "fish_history"
        || (name.starts_with('.') && name.ends_with("_history"))
        || matches!(name, ".histfile" | ".rhistory" | ".zhistory")
    {
        Some(HISTORIES)
    } else {
        None
    }
}

fn is_environment_file(name: &str) -> bool {
    let starts_with_word = |word: &str| {
        let rest = name.strip_prefix(word);
        rest.is_some_and(|rest| !rest.starts_with(|letter: char| letter.is_ascii_alphabetic()))
    };
    let is_for_stage = name.rsplit_once('.').is_some_and(|(stem, stage)| {
        (stem == "env" || stem.ends_with(".env")) && STAGES.contains(&stage)
    });
    starts_with_word(".env")
        || starts_with_word(".envrc")
        || name.ends_with(".env")
        || is_for_stage
        || ENVIRONMENT_NAMES.contains(&name)
}

fn is_kubeconfig(folder: &str, name: &str, extension: &str) -> bool {
    let is_data = matches!(extension, "" | "conf" | "yaml" | "yml");
    let stem = name.split('.').next().unwrap_or(name);
    extension == "kubeconfig"
        || (is_data && stem == "kubeconfig")
        || (folder == ".kube" && is_data && stem.starts_with("config"))
        || (folder == "kube" && name == "config")
}

/// Returns whether a name marks a template. The marker must end a part of the name, as in
/// `.env.sample` but not `sample-app.env`. A `.local` copy of a template has real values.
fn is_template(name: &str) -> bool {
    let ends_in_word = |part: &str| {
        let mut words = part.rsplit(|letter: char| !letter.is_ascii_alphanumeric());
        words.find(|word| !word.is_empty()).is_some_and(|word| TEMPLATE_WORDS.contains(&word))
    };
    name.split('.').any(ends_in_word) && !name.ends_with(".local")
}

/// Returns the name without its outermost backup suffix or prefix, or `None` if it has none.
fn original_name(name: &str) -> Option<&str> {
    let without_extension = || {
        let (stem, extension) = name.rsplit_once(['.', '-', '_', ' '])?;
        let number = extension.trim_matches(['(', ')', '~']);
        let is_number = number.bytes().all(|byte| byte.is_ascii_digit());
        (is_number || COPY_EXTENSIONS.contains(&extension)).then_some(stem)
    };
    name.strip_suffix(['~', '#'])
        .or_else(|| name.strip_prefix(".#"))
        .or_else(|| name.strip_prefix('#'))
        .or_else(without_extension)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stores_are_known_in_any_case_and_as_copies() {
        let kinds = [
            (ENVIRONMENT, ".env a/.env.local prod.env .env-prod .envrc app.env.production"),
            (ENVIRONMENT, ".env.local.php .envs/.production/.django dot_env sample-app.env"),
            (TERRAFORM_STATE, "terraform.tfstate a.tfstate.1700000000.backup .terraform/b.tfstate"),
            (KUBECONFIGS, "kubeconfig .kube/config prod.kubeconfig kubeconfig.yaml"),
            (CREDENTIALS, ".npmrc .netrc _netrc .pypirc .git-credentials .pgpass npmrc"),
            (CREDENTIALS, "home/.aws/credentials .docker/config.json config/master.key"),
            (CREDENTIALS, "config/credentials/production.key private_dot_netrc"),
            (HISTORIES, ".bash_history zsh/.zsh_history"),
        ];
        for (kind, paths) in kinds {
            for path in paths.split(' ') {
                for suffix in ["", "~", ".bak", ".orig", ".~1~", ".2024-01-31", " copy", ".old.gz"]
                {
                    let copy = format!("{path}{suffix}");
                    assert_eq!(secret_store_kind(&copy), Some(kind), "{copy}");
                }
            }
        }
        for path in
            [".ENV", "Prod.Env", ".AWS/Credentials", "#.netrc#", ".prod.env.swp", ".env.dist.local"]
        {
            assert!(secret_store_kind(path).is_some(), "{path}");
        }
    }

    #[test]
    fn templates_and_code_about_stores_are_ordinary_files() {
        let paths = ".env.example .env.sample example.env .env.production.template .env.dist \
            .envoy.yaml env.py .env.d.ts kubeconfig.go kubeconfig_test.go env bin/env vite.env.ts \
            .env.example.bak netrc.py tfstate.go docs/kubeconfig.md credentials config.json \
            docker/config.json .npmrc.example secrets.json environment.yml .env/lib/site.py \
            git_history .envs/.gitignore";
        for path in paths.split(' ').chain([""]) {
            assert_eq!(secret_store_kind(path), None, "{path}");
        }
    }
}
