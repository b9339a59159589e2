//! Conversion of a request from Python or R to a [`Command`].

use std::path::PathBuf;

use isodelta_formats::frame::Frame;
use isodelta_formats::quote_value;
use itertools::{Itertools, chain};

use super::keywords::Keywords;
use crate::{Command, Error, EvaluateOptions, Result, ResultInput};

/// The options for which a data frame can replace the path.
const TABLE_OPTIONS: [&str; 10] =
    ["samples", "annotation", "counts", "lengths", "cells", "abundance", "contrasts", "peptides", "bias", "validated"];

/// A command and its arguments.
#[derive(Debug, Default)]
pub struct Request {
    /// The command's name, such as `compare` or `simulate counts`.
    pub command: String,
    /// Each option's name, with `_` for `-`, and its values as text. A flag's value is `true` or `false`.
    pub keywords: Vec<(String, Vec<String>)>,
    /// The options whose value is a data frame.
    pub frames: Vec<(String, Frame)>,
    /// The results that `evaluate` scores.
    pub results: Vec<ResultInput>,
}

pub(super) struct ParsedRequest {
    pub command: Command,
    pub thread_count: usize,
    pub is_quiet: bool,
    /// The `command` of `run.json`.
    pub command_line: Vec<String>,
    pub frames: Vec<(String, Frame)>,
}

fn format_command_line(Request { command, keywords, frames, .. }: &Request) -> Vec<String> {
    let keywords =
        keywords.iter().flat_map(|(keyword, values)| values.iter().map(move |value| format!("{keyword}={value}")));
    let frames = frames.iter().map(|(keyword, _)| format!("{keyword}=<{keyword}>"));
    chain!(["isodelta".to_owned()], command.split(' ').map(str::to_owned), keywords, frames).collect()
}

pub(super) fn parse_request(request: Request) -> Result<ParsedRequest> {
    let command_line = format_command_line(&request);
    let Request { command, keywords, frames, results } = request;
    let mut keywords = Keywords(keywords);
    let frame_keywords = &frames.iter().map(|frame| frame.0.as_str()).collect_vec();
    if let Some(keyword) = frame_keywords.iter().find(|keyword| !TABLE_OPTIONS.contains(keyword)) {
        return Err(Error::Option(format!("{keyword} cannot be a data frame. Give text, a number or a path")));
    }
    let (thread_count, is_quiet) =
        (keywords.take_value("threads")?.unwrap_or(0), keywords.take_value("quiet")?.unwrap_or(false));
    let output = keywords.take_value::<PathBuf>("output")?;
    let require_output = || output.clone().ok_or_else(|| Error::from_missing_option("output"));
    if ["compare", "expression"].contains(&command.as_str()) {
        keywords.split_methods();
    }
    let command = match command.as_str() {
        "compare" => Command::Compare(keywords.into_options(frame_keywords)?, output),
        "expression" => Command::Expression(keywords.into_options(frame_keywords)?, output),
        "count" => Command::Count(keywords.into_options(frame_keywords)?, require_output()?),
        "simulate counts" => Command::SimulateCounts(keywords.into_options(frame_keywords)?, require_output()?),
        "simulate reads" => Command::SimulateReads(keywords.into_options(frame_keywords)?, require_output()?),
        "simulate power" => Command::Power(keywords.into_options(frame_keywords)?, require_output()?),
        "evaluate" => Command::Evaluate(EvaluateOptions { results, ..keywords.into_options(frame_keywords)? }, output),
        _ => {
            let commands = "compare, expression, count, evaluate, and simulate counts, reads or power";
            return Err(Error::Option(format!(
                "{} is not a command. The commands are {commands}",
                quote_value(&command)
            )));
        }
    };
    Ok(ParsedRequest { command, thread_count, is_quiet, command_line, frames })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Export, Method};

    fn parse_command(command: &str, keywords: &[(&str, &[&str])]) -> Result<Command> {
        let to_owned = |(keyword, values): &(&str, &[&str])| {
            (keyword.to_string(), values.iter().map(|value| value.to_string()).collect())
        };
        let keywords = keywords.iter().map(to_owned).collect();
        Ok(parse_request(Request { command: command.to_owned(), keywords, ..Request::default() })?.command)
    }

    #[test]
    fn flat_keywords_set_nested_options() {
        let keywords: &[(_, &[_])] = &[
            ("design", &["~ donor + dose"]),
            ("reference", &["10", "a,b"]),
            ("method", &["bandits,empires", "pairs"]),
            ("export", &["MultiQC,isar"]),
            ("min_share", &["5e-02"]),
            ("read_bases", &["150"]),
            ("input_column", &["1"]),
            ("seed", &["18446744073709551615"]),
        ];
        let Ok(Command::Compare(options, None)) = parse_command("compare", keywords) else {
            panic!("expected compare")
        };
        assert_eq!(
            (&*options.design.formula, &options.design.reference),
            ("~ donor + dose", &vec!["10".into(), "a,b".into()])
        );
        assert_eq!((options.method, &options.more_methods), (Method::Bandits, &vec![Method::Empires, Method::Pairs]));
        assert_eq!(options.export, [Export::MultiQc, Export::IsoformSwitchAnalyzeR]);
        assert_eq!((options.bandits.min_share, options.input.read_bases, options.seed), (0.05, Some(150), u64::MAX));
        assert_eq!(options.input.input_column.as_deref(), Some("1"));
    }

    #[test]
    fn invalid_keywords_are_named_in_the_error() {
        let get_message = |keyword, values| parse_command("compare", &[(keyword, values)]).unwrap_err().to_string();
        assert_eq!(
            get_message("desing", &["~ x"]),
            "`desing` is not an option of this command. Did you mean `design`?"
        );
        assert_eq!(get_message("counts", &["a", "b"]), "counts cannot be `a`, `b`: expected one value");
        assert!(get_message("method", &["dexseq"]).contains("expected one of `pairs`, `bandits`, `empires`"));
        assert!(get_message("min_mapped", &["300"]).starts_with("min_mapped cannot be `300`"));
    }
}
