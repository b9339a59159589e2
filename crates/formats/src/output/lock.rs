//! A lock file that excludes other processes, including those on other hosts of a shared file system.
//!
//! Exclusive creation is atomic on NFS and Lustre, where `flock` may be unsupported or local to a host. So the file's
//! existence is the lock. Its holder is dead if it was on this host and its `flock` is released, or if it has stopped
//! updating the modification time.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::time::{Duration, SystemTime};

use crate::Inputs;

const HEARTBEAT_INTERVAL: Duration = Duration::from_secs(20);
/// Long enough for clock skew between hosts, and for a stalled file server.
const HEARTBEAT_TIMEOUT: Duration = Duration::from_secs(300);
const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// A held lock, which is released on drop.
#[derive(Debug)]
pub struct Lock {
    path: PathBuf,
    /// The content of the file: the host, the process and the time of creation.
    token: String,
    _file: File,
    /// Dropping it ends the heartbeat thread.
    _heartbeat: Sender<()>,
}

fn format_host_prefix() -> String {
    format!("{}\t", gethostname::gethostname().display())
}

/// Returns the token in the lock file at `path` if its holder is dead.
fn find_dead_holder(path: &Path) -> io::Result<Option<String>> {
    let file = File::open(path)?;
    let token = io::read_to_string(&file)?;
    let is_dead = match file.try_lock_shared() {
        Err(TryLockError::WouldBlock) => false,
        Ok(()) if token.starts_with(&format_host_prefix()) => true,
        _ => file.metadata()?.modified()?.elapsed().is_ok_and(|age| age > HEARTBEAT_TIMEOUT),
    };
    Ok(is_dead.then_some(token))
}

fn remove_if_token_matches(path: &Path, token: &str) -> io::Result<()> {
    if fs::read_to_string(path)? == token { fs::remove_file(path) } else { Ok(()) }
}

fn remove_if_holder_is_dead(path: &Path) -> io::Result<()> {
    let Some(token) = find_dead_holder(path)? else { return Ok(()) };
    // Without this guard, a second waiter could remove the lock that the first has just acquired.
    let guard_path = path.with_added_extension(&blake3::hash(token.as_bytes()).to_hex()[..16]);
    File::create_new(&guard_path)?;
    let result = remove_if_token_matches(path, &token);
    fs::remove_file(guard_path).and(result)
}

impl Lock {
    /// Returns `None` if a live process holds the lock at `path`.
    pub fn try_acquire(path: &Path) -> io::Result<Option<Self>> {
        // An error means that the file is absent, or that another waiter is removing it.
        _ = remove_if_holder_is_dead(path);
        let mut file = match File::create_new(path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => return Ok(None),
            result => result?,
        };
        // If `flock` is unsupported, other processes rely on the heartbeat.
        _ = file.lock();
        let token = format!("{}{}\t{:?}\n", format_host_prefix(), std::process::id(), SystemTime::now());
        file.write_all(token.as_bytes()).inspect_err(|_| _ = fs::remove_file(path))?;
        let ((sender, receiver), heartbeat_file) = (channel(), File::options().write(true).open(path));
        let lock = Self { path: path.to_owned(), token, _file: file, _heartbeat: sender };
        let heartbeat_file = heartbeat_file?;
        std::thread::Builder::new().spawn(move || {
            while receiver.recv_timeout(HEARTBEAT_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                _ = heartbeat_file.set_modified(SystemTime::now());
            }
        })?;
        Ok(Some(lock))
    }

    /// Waits for the lock at `path`, unless the run of `inputs` is cancelled.
    pub fn acquire(path: &Path, inputs: &Inputs) -> io::Result<Self> {
        loop {
            if let Some(lock) = Self::try_acquire(path)? {
                return Ok(lock);
            }
            inputs.check_cancelled()?;
            std::thread::sleep(POLL_INTERVAL);
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        _ = remove_if_token_matches(&self.path, &self.token);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lock_is_exclusive_until_dropped() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("lock");
        let lock = Lock::try_acquire(&path).unwrap().unwrap();
        assert!(Lock::try_acquire(&path).unwrap().is_none());
        drop(lock);
        assert!(Lock::try_acquire(&path).unwrap().is_some());
        assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 0);
    }

    #[test]
    fn lock_of_another_host_is_broken_only_after_its_heartbeat_stops() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("lock");
        fs::write(&path, format!("{}1\n", format_host_prefix())).unwrap();
        assert!(Lock::try_acquire(&path).unwrap().is_some());
        fs::write(&path, format!("other-{}1\n", format_host_prefix())).unwrap();
        assert!(Lock::try_acquire(&path).unwrap().is_none());
        File::open(&path).unwrap().set_modified(SystemTime::now() - 2 * HEARTBEAT_TIMEOUT).unwrap();
        assert!(Lock::try_acquire(&path).unwrap().is_some());
    }
}
