//! The `shard` command: `bandits` on a subset of the genes, which separate jobs sample and `compare` merges.
//!
//! A shard file has a signature, the BLAKE3 hash of the remainder, and a [`Shard`] in the postcard format.

use std::fmt;
use std::io::Read;
use std::path::Path;
use std::str::FromStr;

use isodelta_formats::{Error as FileError, ErrorList, Inputs, format_list};
use isodelta_methods::bandits::{Bandits, MergedShards, Posteriors};
use isodelta_methods::{MethodSettings, Prepared, UsageMethod};
use isodelta_model::{ClassId, Experiment, GeneId, Sample};
use isodelta_stats::design::Design;
use itertools::Itertools;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::paths::OutputFile;
use crate::study::{Study, read_study};
use crate::{CompareOptions, Error, Method, Result, RunContext, ownership};

/// Ends with the format version.
const SIGNATURE: &[u8] = b"isodelta shard 1\n";
const MAX_SHARDS: usize = 10_000;

type Fingerprint = [u8; blake3::OUT_LEN];

/// The one-based number of a shard and the number of shards, written as `3/20`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Part {
    number: usize,
    shard_count: usize,
}

impl FromStr for Part {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        let parse_fields = |(number, shard_count): (&str, &str)| {
            Some(Self { number: number.trim().parse().ok()?, shard_count: shard_count.trim().parse().ok()? })
        };
        let part = text.split_once('/').and_then(parse_fields);
        part.filter(|part| (1..=part.shard_count).contains(&part.number) && part.shard_count <= MAX_SHARDS)
            .ok_or_else(|| format!("write K/N, such as 3/20, with K from 1 to N, and N at most {MAX_SHARDS}"))
    }
}

impl fmt::Display for Part {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.number, self.shard_count)
    }
}

#[derive(Serialize, Deserialize)]
struct Shard {
    fingerprint: Fingerprint,
    part: Part,
    posteriors: Posteriors,
}

fn encode_value(value: &impl Serialize) -> Vec<u8> {
    postcard::to_vec(value).expect("numbers, strings and sequences of known length can be encoded")
}

/// Hashes everything that the posteriors depend on. Paths are excluded, because they may differ between nodes.
fn compute_fingerprint(bandits: &Bandits, experiment: &Experiment, design: &Design) -> Fingerprint {
    let Experiment { catalog, classes, samples, overdispersions } = experiment;
    let class_indices = 0..classes.class_count();
    let hash_sample = |sample: &Sample| -> Fingerprint {
        let counts = sample.counts.iter_range(class_indices.clone()).map(|(class, reads)| (class.index(), reads));
        blake3::hash(&encode_value(&(&sample.estimates, &sample.lengths, counts.collect_vec()))).into()
    };
    let list_members =
        |class| classes.get_members(ClassId::new(class)).iter().map(|member| member.index()).collect_vec();
    let content = (
        env!("CARGO_PKG_VERSION"),
        bandits.format_fingerprint(),
        design.comparisons()[0].groups.iter().map(|group| (&group.name, &group.samples)).collect_vec(),
        (0..catalog.gene_count()).map(|gene| catalog.transcripts_of(GeneId::new(gene))).collect_vec(),
        class_indices.clone().map(list_members).collect_vec(),
        overdispersions,
        samples.par_iter().map(hash_sample).collect::<Vec<_>>(),
    );
    blake3::hash(&encode_value(&content)).into()
}

/// Samples one shard of the genes with `bandits`, and writes it to `output_path`.
///
/// Given all shards, [`compare`](fn@crate::compare) has the same results as without shards.
///
/// # Errors
/// Fails as `compare` does, or if the file cannot be written.
pub fn shard<'a>(
    options: &CompareOptions,
    part: Part,
    output_path: &Path,
    context: impl Into<RunContext<'a>>,
) -> Result<()> {
    run_shard(options, part, output_path, &context.into())
}

fn run_shard(options: &CompareOptions, part: Part, output_path: &Path, run: &RunContext) -> Result<()> {
    let options = CompareOptions { method: Method::Bandits, more_methods: Vec::new(), ..options.clone() };
    let OutputFile { staging, name } = OutputFile::new(output_path, ownership::SHARD, &run.inputs)?;
    let Study { design, data } = read_study(&options, run)?;

    let (bandits, prepared) = (options.bandits.build_method(options.seed)?, Prepared::new(&data.experiment));
    let settings = MethodSettings::default();
    let posteriors =
        bandits.sample_shard(part.number - 1, part.shard_count, &prepared, &design, &settings, &run.context)?;
    let body = encode_value(&Shard {
        fingerprint: compute_fingerprint(&bandits, &data.experiment, &design),
        part,
        posteriors,
    });
    staging
        .write_file(name, |writer| writer.write_all(&[SIGNATURE, blake3::hash(&body).as_bytes(), &body].concat()))?;
    Ok(staging.commit_files(&run.inputs)?)
}

impl Shard {
    fn read(path: &Path, expected_fingerprint: Fingerprint, inputs: &Inputs) -> isodelta_formats::Result<Self> {
        let (wrap_error, hint) =
            (|error| FileError::from_read(path, &error), "Generate it again with `isodelta shard`");
        let (mut reader, mut signature, mut content) = (inputs.open_bytes(path)?, Vec::new(), Vec::new());
        reader.by_ref().take(SIGNATURE.len() as u64).read_to_end(&mut signature).map_err(wrap_error)?;
        if signature != SIGNATURE {
            return Err(FileError::new(path, "is not a shard that this version can read", hint));
        }
        reader.read_to_end(&mut content).map_err(wrap_error)?;
        let verified =
            content.split_first_chunk::<{ blake3::OUT_LEN }>().filter(|&(hash, body)| blake3::hash(body) == *hash);
        let shard: Self = verified.and_then(|(_, body)| postcard::from_bytes(body).ok()).ok_or_else(|| {
            FileError::new(
                path,
                format!("is truncated or corrupt: its {} bytes fail their checksum", content.len()),
                hint,
            )
        })?;
        if shard.fingerprint != expected_fingerprint {
            let message = "was sampled from other counts, or with another design, seed, option or version";
            return Err(FileError::new(path, message, "Give `shard` and `compare` the same arguments"));
        }
        Ok(shard)
    }
}

/// Requires `parts` to be all shards of one partition, each once.
fn validate_partition(parts: &[Part]) -> Result<()> {
    let (shard_count, occurrences) = (parts[0].shard_count, parts.iter().map(|part| part.number).counts());
    let format_parts = |is_listed: fn(usize) -> bool| {
        let numbers = (1..=shard_count).filter(|number| is_listed(occurrences.get(number).copied().unwrap_or(0)));
        format_list(numbers.map(|number| Part { number, shard_count }.to_string()))
    };
    let (repeated, missing) = (format_parts(|count| count > 1), format_parts(|count| count == 0));
    let message = match parts.iter().find(|part| part.shard_count != shard_count) {
        Some(other) => format!("has both {} and {other}. Give the shards of one partition", parts[0]),
        None if !repeated.is_empty() => format!("repeats {repeated}. Give each shard once"),
        None if !missing.is_empty() => format!("lacks {missing}. Generate them with `isodelta shard`"),
        None => return Ok(()),
    };
    Err(Error::Option(format!("--shards {message}")))
}

/// Builds the requested methods. If there are shards, `bandits` takes its posteriors from them.
pub(crate) fn build_methods_with_shards(
    options: &CompareOptions,
    experiment: &Experiment,
    design: &Design,
    inputs: &Inputs,
) -> Result<Vec<Box<dyn UsageMethod>>> {
    let (mut methods, paths) = (options.build_methods()?, &options.bandits.shards);
    if let Some(index) = options.list_methods().iter().position(|&method| method == Method::Bandits)
        && !paths.is_empty()
    {
        let bandits = options.bandits.build_method(options.seed)?;
        let fingerprint = compute_fingerprint(&bandits, experiment, design);
        let shards = ErrorList::collect_results(paths.iter().map(|path| Shard::read(path, fingerprint, inputs)))?;
        validate_partition(&shards.iter().map(|shard| shard.part).collect_vec())?;
        methods[index] =
            Box::new(MergedShards { bandits, shards: shards.into_iter().map(|shard| shard.posteriors).collect() });
    }
    Ok(methods)
}
