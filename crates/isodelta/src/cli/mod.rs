//! The command line.

mod arguments;
mod progress;
mod subcommands;

use std::error::Error;
use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};

use clap::{CommandFactory, Parser};
use clap_complete::Shell;
use progress::TerminalProgress;
use subcommands::PipelineSubcommand;

use crate::{DEFAULT_SEED, RunContext};

/// Differential transcript usage and gene expression from RNA-seq
#[derive(Parser)]
#[command(name = "isodelta", bin_name = "isodelta", version)]
struct Program {
    #[command(subcommand)]
    subcommand: Subcommand,
    /// The number of threads; results do not depend on it [default: all cores]
    #[arg(long, global = true, value_name = "N", help_heading = "Running")]
    threads: Option<usize>,
    /// The random seed of bandits and the simulators
    #[arg(long, global = true, value_name = "N", default_value_t = DEFAULT_SEED, help_heading = "Running")]
    seed: u64,
    /// Print errors only
    #[arg(long, short, global = true, help_heading = "Running")]
    quiet: bool,
}

#[derive(clap::Subcommand)]
enum Subcommand {
    #[command(flatten)]
    Pipeline(Box<PipelineSubcommand>),
    /// Print the completion script for a shell
    Completions { shell: Shell },
    /// Write a man page for each command
    Man {
        /// The directory for the pages, such as ~/.local/share/man/man1
        #[arg(long, short, value_name = "DIR")]
        output: PathBuf,
    },
}

fn generate_completions(shell: Shell) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Program::command(), "isodelta", &mut script);
    String::from_utf8_lossy(&script).into_owned()
}

fn write_man_pages(output_directory: &Path) -> Result<String, Box<dyn Error>> {
    std::fs::create_dir_all(output_directory)
        .and_then(|()| clap_mangen::generate_to(Program::command(), output_directory))
        .map_err(|error| isodelta_formats::Error::from_write(output_directory, &error))?;
    Ok(format!("The pages are in {}", output_directory.display()))
}

impl Program {
    /// Returns the summary for standard output.
    fn run_subcommand(self, command_line: Vec<String>) -> Result<String, Box<dyn Error>> {
        match self.subcommand {
            Subcommand::Pipeline(subcommand) => {
                let progress = TerminalProgress::new(self.quiet);
                let run = RunContext::from(&progress).with_command_line(command_line);
                Ok(subcommand.into_command(self.seed).run(self.threads.unwrap_or(0), run, None)?)
            }
            Subcommand::Completions { shell } => Ok(generate_completions(shell)),
            Subcommand::Man { output } => write_man_pages(&output),
        }
    }
}

/// Runs a command line, whose first argument is the program, and returns its exit status.
pub fn main(arguments: Vec<OsString>) -> u8 {
    let program = Program::parse_from(&arguments);
    let (is_quiet, command_line) = (program.quiet, arguments.iter().map(|argument| argument.display().to_string()));
    // The exit status is that of the command, so a closed pipe is ignored.
    match program.run_subcommand(command_line.collect()) {
        Ok(summary) => {
            if !is_quiet {
                _ = writeln!(std::io::stdout(), "{summary}");
            }
            0
        }
        Err(error) => {
            _ = writeln!(std::io::stderr(), "error: {error}");
            1
        }
    }
}
