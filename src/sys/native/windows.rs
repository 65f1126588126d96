//! Files on Windows. `unix.rs` offers the same functions.

use std::fs::{self, File, Metadata, OpenOptions};
use std::io::{self, ErrorKind};
use std::os::windows::fs::{FileExt, OpenOptionsExt, symlink_dir, symlink_file};
pub use std::os::windows::io::AsHandle as Stream;
use std::path::{Component, Path, PathBuf, Prefix};
use std::time::{Duration, Instant};

use winapi_util::file::information;
use windows_permissions::constants::{AceType, SeObjectType::SE_FILE_OBJECT, SecurityInformation};
use windows_permissions::wrappers::{GetNamedSecurityInfo, SetNamedSecurityInfo};
use windows_permissions::{Ace, LocalBox, SecurityDescriptor, utilities::current_process_sid};

const ERROR_SHARING_VIOLATION: i32 = 32;
const FILE_ADD_FILE: u32 = 2;
/// A folder can be opened only with this flag.
const FILE_FLAG_BACKUP_SEMANTICS: u32 = 0x0200_0000;
const FILE_FLAG_OPEN_REPARSE_POINT: u32 = 0x0020_0000;
/// Everyone, Interactive, Authenticated Users and Users.
const GROUPS_OF_ALL_USERS: [&str; 4] = ["S-1-1-0", "S-1-5-4", "S-1-5-11", "S-1-5-32-545"];
const RENAME_PATIENCE: Duration = Duration::from_secs(1);

pub fn options() -> OpenOptions {
    File::options()
}

/// With these options a symlink is not followed. A new file is as private as its folder.
pub fn own_file_options() -> OpenOptions {
    let mut options = File::options();
    // A handle that may only append cannot take a lock.
    options.read(true).custom_flags(FILE_FLAG_OPEN_REPARSE_POINT);
    options
}

/// A file takes its permissions from its folder.
pub fn set_mode(_file: &File, _mode: u32) -> io::Result<()> {
    Ok(())
}

pub fn create_private_folder(path: &Path) -> io::Result<()> {
    fs::create_dir(path).map(|()| drop(make_private(path)))
}

pub fn private_temporary_folder(builder: &mut tempfile::Builder) -> io::Result<tempfile::TempDir> {
    builder.tempdir().inspect(|folder| drop(make_private(folder.path())))
}

/// Lets only this user, the system and the administrators use a folder, as in a user's profile. It fails on file
/// systems without permissions, where the folder is usable anyway.
fn make_private(folder: &Path) -> io::Result<()> {
    let user = current_process_sid()?;
    let rules: LocalBox<SecurityDescriptor> =
        format!("D:P(A;OICI;FA;;;{user})(A;OICI;FA;;;SY)(A;OICI;FA;;;BA)").parse()?;
    let inherit_none = SecurityInformation::Dacl | SecurityInformation::ProtectedDacl;
    SetNamedSecurityInfo(folder, SE_FILE_OBJECT, inherit_none, None, None, rules.dacl(), None)
}

pub fn is_private(path: &Path) -> bool {
    GetNamedSecurityInfo(path, SE_FILE_OBJECT, SecurityInformation::Dacl).is_ok_and(|found| {
        found.dacl().is_some_and(|rules| !(0..rules.len()).filter_map(|index| rules.get_ace(index)).any(admits_all))
    })
}

fn admits_all(rule: &Ace) -> bool {
    rule.ace_type() == AceType::ACCESS_ALLOWED_ACE_TYPE
        && rule.sid().is_some_and(|group| GROUPS_OF_ALL_USERS.contains(&&*group.to_string()))
}

pub fn can_write_in(folder: &Path) -> bool {
    File::options().access_mode(FILE_ADD_FILE).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(folder).is_ok()
}

/// Gives `C:\…` or `\\server\share\…`, as the hosts do, and not the form that starts with `\\?\`. The crate
/// dunce keeps that form for a network share and for a long path, which would then seem to lie outside its project.
pub fn canonicalize(path: &Path) -> io::Result<PathBuf> {
    let real = fs::canonicalize(path)?;
    let Some(Component::Prefix(prefix)) = real.components().next() else { return Ok(real) };
    let start = match prefix.kind() {
        Prefix::VerbatimDisk(letter) => format!("{}:", char::from(letter)),
        Prefix::VerbatimUNC(server, share) => format!(r"\\{}\{}", server.display(), share.display()),
        _ => return Ok(real),
    };
    Ok(Path::new(&start).components().chain(real.components().skip(1)).collect())
}

/// A reader, a virus scanner or a running program can keep a file from being replaced, mostly for a moment only.
pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    let start = Instant::now();
    loop {
        match fs::rename(from, to) {
            Err(error) if is_in_use(&error) && !to.is_dir() && start.elapsed() < RENAME_PATIENCE => {
                std::thread::sleep(Duration::from_millis(5));
            }
            result => return result,
        }
    }
}

fn is_in_use(error: &io::Error) -> bool {
    error.kind() == ErrorKind::PermissionDenied || is_sharing_refused(error)
}

pub fn read_exact_at(file: &File, mut bytes: &mut [u8], mut offset: u64) -> io::Result<()> {
    while !bytes.is_empty() {
        let count = file.seek_read(bytes, offset)?;
        if count == 0 {
            return Err(ErrorKind::UnexpectedEof.into());
        }
        bytes = &mut bytes[count..];
        offset += count as u64;
    }
    Ok(())
}

/// Waits until a file's content is on the disk, which takes a handle that may write. A folder needs no flush, because
/// the file system's journal holds its names.
pub fn sync(path: &Path) -> io::Result<()> {
    if path.is_dir() { Ok(()) } else { File::options().write(true).open(path)?.sync_all() }
}

/// A link's kind has to be that of its target.
pub fn symlink(target: PathBuf, link: &Path) -> io::Result<()> {
    if link.with_file_name(&target).is_dir() { symlink_dir(target, link) } else { symlink_file(target, link) }
}

/// The number by which the file system knows a folder.
pub fn folder_number(folder: &Path, _metadata: &Metadata) -> Option<u64> {
    Some(information(winapi_util::Handle::from_path_any(folder).ok()?).ok()?.file_index())
}

/// Whether another process has the file open, and lets nobody else open it.
pub fn is_sharing_refused(error: &io::Error) -> bool {
    error.raw_os_error() == Some(ERROR_SHARING_VIOLATION)
}
