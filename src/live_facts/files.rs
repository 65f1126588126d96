//! The answers that come from the file system.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use super::memo::Memo;
use crate::handover::MAX_FILE_BYTES;
use crate::host::{self, Call};
use crate::rotation::{FileFacts, FileSnapshot, Session, SettingSource, Target};
use crate::store::{Store, handover_file};
use crate::sys::{self, files, folders, git};
use crate::text::digest;
use crate::{paths, settings};

pub struct LiveFiles<'a> {
    store: &'a Store,
    call: Option<&'a Call>,
    known: Known,
}

impl<'a> LiveFiles<'a> {
    pub fn new(store: &'a Store, call: Option<&'a Call>) -> Self {
        Self { store, call, known: Known::default() }
    }
}

/// Slow answers are kept, so that a decision which has to be made again costs little.
#[derive(Default)]
struct Known {
    may_write: OnceCell<bool>,
    digests: Memo<PathBuf, Option<String>>,
}

impl FileFacts for LiveFiles<'_> {
    fn handover_file(&self, path: &Path) -> Option<FileSnapshot> {
        handover_file::look(path)
    }

    fn target(&self, session: &Session, path: &Path) -> Target {
        let real_form = |path: &Path| paths::folded(&files::resolve(path)).into_owned();
        let real = real_form(path);
        let own = session.handover_path();
        let settings_files = settings::files_of(session);
        let mut protected = settings_files.iter().filter_map(SettingSource::file).chain([self.store.root()]);
        if real == real_form(&own) {
            if handover_file::has_symlink(&own) || path.is_symlink() { Target::Elsewhere } else { Target::OwnHandover }
        } else if handover_file::is_handover(&real) {
            Target::OthersHandover
        } else if protected.any(|place| real.starts_with(real_form(place))) {
            Target::Protected
        } else {
            Target::Elsewhere
        }
    }

    fn may_write_handover(&self, session: &Session) -> bool {
        *self.known.may_write.get_or_init(|| {
            let path = session.handover_path();
            let permitted =
                host::named(&session.host).zip(self.call).is_some_and(|(host, call)| host.permits_write(call, &path));
            permitted && !handover_file::has_symlink(&path) && files::can_create(&path)
        })
    }

    fn digest(&self, path: &Path) -> Option<String> {
        self.known.digests.get(path.to_owned(), || match files::read(path, MAX_FILE_BYTES) {
            Ok(bytes) => Some(digest(&bytes)),
            Err(_) if path.is_dir() => Some("folder".into()),
            // A large file is known by its size and time.
            Err(_) => Some(format!("{}@{}", path.metadata().ok()?.len(), files::modified(path)?)),
        })
    }

    fn locate(&self, folder: &Path, name: &str) -> Result<PathBuf, PathBuf> {
        let path = match (Path::new(name).strip_prefix("~"), folders::home()) {
            (Ok(within), Ok(home)) => home.join(within),
            _ => folder.join(name),
        };
        if path.exists() { Ok(path) } else { Err(path) }
    }

    fn read(&self, path: &Path) -> Result<Vec<u8>, String> {
        files::read(path, MAX_FILE_BYTES).map_err(|error| error.to_string())
    }

    fn worktrees(&self, project: &Path) -> Vec<PathBuf> {
        Vec::from_iter(git::worktrees(project))
    }

    fn own_command(&self) -> String {
        sys::shell::own_command()
    }
}
