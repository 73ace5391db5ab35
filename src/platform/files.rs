//! Files and folders. Where the system has none, each of these fails, and nothing exists.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::stream::{self, Cancellation, Destination, Source};

/// A file that has just been opened.
pub struct Opened<S: ?Sized> {
    pub stream: Box<S>,
    /// At most how many more the process may open.
    pub spare_descriptors: usize,
}

pub fn open(path: &Path) -> io::Result<Opened<dyn Source>> {
    let file = stream::open(path)?;
    if file.metadata()?.is_dir() {
        return Err(io::ErrorKind::IsADirectory.into());
    }
    Ok(Opened { spare_descriptors: stream::spare_descriptors(&file), stream: Box::new(file) })
}

/// How to open a file for writing.
#[derive(Clone, Copy)]
pub struct WriteMode {
    pub may_create: bool,
    pub may_exist: bool,
    pub truncates: bool,
    pub appends: bool,
    /// Those of a new file on Unix, before the umask.
    #[cfg_attr(not(unix), allow(dead_code))]
    pub permission_bits: u32,
}

impl WriteMode {
    /// Makes the file, or empties it.
    pub const REPLACE: WriteMode = WriteMode {
        may_create: true,
        may_exist: true,
        truncates: true,
        appends: false,
        permission_bits: 0o666,
    };
}

pub fn create(
    path: &Path,
    mode: WriteMode,
    cancellation: &Cancellation,
) -> io::Result<Opened<dyn Destination>> {
    let mut options = fs::File::options();
    options.write(true).create(mode.may_create).create_new(!mode.may_exist).truncate(mode.truncates);
    // The standard library refuses to do both.
    options.append(mode.appends && !mode.truncates);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, mode.permission_bits);
    let outlet = stream::create(path, options, cancellation)?;
    Ok(Opened { spare_descriptors: stream::spare_descriptors(&outlet.stream), stream: Box::new(outlet) })
}

/// Makes streams of a descriptor that the process was started with.
#[cfg(feature = "system")]
pub struct Inherited(fs::File);

#[cfg(feature = "system")]
impl Inherited {
    pub fn take(descriptor: i32, reads: bool, writes: bool) -> io::Result<Self> {
        super::posix::take_descriptor(descriptor, reads, writes).map(Inherited)
    }

    pub fn source(&self) -> io::Result<Opened<dyn Source>> {
        let file = self.0.try_clone()?;
        Ok(Opened { spare_descriptors: stream::spare_descriptors(&file), stream: Box::new(file) })
    }

    pub fn destination(&self, cancellation: &Cancellation) -> io::Result<Opened<dyn Destination>> {
        let outlet = stream::Outlet::inherited(self.0.try_clone()?, cancellation.clone());
        Ok(Opened { spare_descriptors: stream::spare_descriptors(&outlet.stream), stream: Box::new(outlet) })
    }
}

pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    read_until_cancelled(path, &Cancellation::default())
}

pub fn read_until_cancelled(path: &Path, cancellation: &Cancellation) -> io::Result<Vec<u8>> {
    stream::read_to_end(&mut *open(path)?.stream, cancellation)
}

pub fn write(path: &Path, contents: impl AsRef<[u8]>) -> io::Result<()> {
    let mut file = create(path, WriteMode::REPLACE, &Cancellation::default())?.stream;
    file.write_all(contents.as_ref())?;
    file.close()
}

/// Replaces the file, or the one that it links to, so that a crash leaves either the old contents or the
/// new. It keeps its permissions. Makes the folders that a new file needs.
#[cfg(feature = "cli")]
pub fn write_atomically(path: &Path, contents: impl AsRef<[u8]>) -> io::Result<()> {
    let path = real_path(path).or_else(|_| std::path::absolute(path))?;
    let folder = path.parent().unwrap_or(&path);
    fs::create_dir_all(folder)?;
    let mut draft = tempfile::Builder::new().make_in(folder, |name| fs::File::create_new(name))?;
    if let Ok(old) = path.metadata() {
        draft.as_file().set_permissions(old.permissions())?;
    }
    draft.write_all(contents.as_ref())?;
    draft.as_file().sync_data()?;
    Ok(draft.persist(&path).map(drop)?)
}

pub fn remove(path: &Path) -> io::Result<()> {
    fs::remove_file(path)
}

pub fn exists(path: &Path) -> bool {
    path.exists()
}

pub fn is_file(path: &Path) -> bool {
    path.is_file()
}

pub fn is_dir(path: &Path) -> bool {
    path.is_dir()
}

pub fn is_link(path: &Path) -> bool {
    path.is_symlink()
}

/// What is in `folder`, in order.
pub fn list(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = folder.read_dir()?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

/// The absolute path with no links in it. The empty path, the parent of a bare name, is `.`.
pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    Path::new(".").join(path).canonicalize()
}
