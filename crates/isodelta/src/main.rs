//! The `isodelta` program.

use std::io::Write;
use std::panic;
use std::process::ExitCode;
use std::sync::{Mutex, PoisonError};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

static LAST_PANIC: Mutex<String> = Mutex::new(String::new());

fn main() -> ExitCode {
    // The readers turn a panic of the CRAM or Parquet library into an error, so only an uncaught one is printed.
    let lock_last_panic = || LAST_PANIC.lock().unwrap_or_else(PoisonError::into_inner);
    panic::set_hook(Box::new(move |info| {
        let backtrace = std::backtrace::Backtrace::capture();
        *lock_last_panic() = format!("{info}\n{backtrace}");
    }));
    let result = panic::catch_unwind(|| isodelta::cli::main(std::env::args_os().collect()));
    ExitCode::from(result.unwrap_or_else(|_| {
        _ = writeln!(std::io::stderr(), "internal error: isodelta {}", lock_last_panic());
        101
    }))
}
