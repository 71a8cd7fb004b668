//! Ending with a message, and with no half-written file, when a signal or a lack of memory stops
//! the run.

#[cfg(unix)]
pub use unix::{exit_at_once, install, remove_on_signal};

#[cfg(not(unix))]
pub fn install() {}

#[cfg(not(unix))]
pub fn remove_on_signal(_: &std::path::Path) {}

/// Ends the process with `message` and exit code 2.
#[cfg(not(unix))]
pub fn exit_at_once(message: &str) -> ! {
    let _ = std::io::Write::write_all(&mut std::io::stderr(), message.as_bytes());
    std::process::exit(super::NOTHING_DONE.into())
}

#[cfg(unix)]
mod unix {
    use std::ffi::{CString, c_char, c_int};
    use std::os::unix::ffi::OsStrExt;
    use std::path::Path;
    use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering::SeqCst};

    use crate::cli::NOTHING_DONE;

    /// The paths of the last two temporary files, since a trim writes two at once. Each is null, or
    /// a string that is never freed.
    static TEMPORARY_FILES: [AtomicPtr<c_char>; 2] =
        [const { AtomicPtr::new(std::ptr::null_mut()) }; 2];
    static IS_ENDING: AtomicBool = AtomicBool::new(false);

    /// The signals with which a user, a supervisor or a limit ends a process.
    const ENDING_SIGNALS: [c_int; 8] = [
        libc::SIGHUP,
        libc::SIGINT,
        libc::SIGQUIT,
        libc::SIGTERM,
        libc::SIGALRM,
        libc::SIGUSR1,
        libc::SIGUSR2,
        libc::SIGXCPU,
    ];

    /// Installs the handler. It also handles `SIGBUS`, which is raised by reading a mapped file
    /// that has shrunk. That read cannot be resumed, so the handler itself must end the process,
    /// which no safe interface allows.
    pub fn install() {
        let handler = handle as extern "C" fn(c_int) as libc::sighandler_t;
        // SAFETY: `handle` makes only async-signal-safe calls, and ignoring a signal runs no code.
        unsafe {
            for signal in ENDING_SIGNALS.into_iter().chain([libc::SIGBUS]) {
                // As under nohup, what the parent ignores stays ignored.
                if libc::signal(signal, handler) == libc::SIG_IGN {
                    libc::signal(signal, libc::SIG_IGN);
                }
            }
            // A write past `ulimit -f` then returns an error, as on a full disk.
            libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
        }
    }

    /// Registers a temporary file to be removed if a signal or `exit_at_once` ends the process.
    pub fn remove_on_signal(path: &Path) {
        if let Ok(path) = CString::new(path.as_os_str().as_bytes()) {
            let [earlier, latest] = &TEMPORARY_FILES;
            earlier.store(latest.load(SeqCst), SeqCst);
            latest.store(path.into_raw(), SeqCst);
        }
    }

    /// Ends the process with `message` and exit code 2, and removes any half-written output. It does
    /// not allocate, so an allocator may call it.
    pub fn exit_at_once(message: &str) -> ! {
        clean_up_and_say(message);
        // SAFETY: `_exit` is async-signal-safe, and runs no code of the program.
        unsafe { libc::_exit(NOTHING_DONE.into()) }
    }

    /// Removes the temporary files, and prints `message`. Several threads may fail at once, so only
    /// the first gets through. The others spin here until it ends the process.
    fn clean_up_and_say(message: &str) {
        while IS_ENDING.swap(true, SeqCst) {
            std::hint::spin_loop();
        }
        for slot in &TEMPORARY_FILES {
            let path = slot.load(SeqCst);
            if !path.is_null() {
                // SAFETY: `unlink` is async-signal-safe, and `path` is a C string that lives until
                // the process ends.
                unsafe { libc::unlink(path) };
            }
        }
        // SAFETY: `write` is async-signal-safe, and `message` is valid for its length.
        unsafe { libc::write(libc::STDERR_FILENO, message.as_ptr().cast(), message.len()) };
    }

    extern "C" fn handle(signal: c_int) {
        if signal == libc::SIGBUS {
            exit_at_once("error: an input shrank or became unreadable while it was being read\n");
        }
        if !IS_ENDING.load(SeqCst) {
            clean_up_and_say("\nerror: interrupted\n");
            die_of(signal);
        }
    }

    /// Ends the process when the handler of `signal` returns, or sooner. Dying of the signal tells a
    /// shell to stop its script too.
    fn die_of(signal: c_int) {
        // SAFETY: all four calls are async-signal-safe, and take only numbers.
        unsafe {
            // Process 1, as in a container, is immune to a signal that it does not handle. It
            // exits with the code that a shell gives for the signal.
            if libc::getpid() == 1 {
                libc::_exit(128 + signal);
            }
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
        }
    }
}
