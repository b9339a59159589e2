use isodelta_model::{ClassCounts, Locus, Sample, Strand, TranscriptId, TranscriptModels};
use itertools::Itertools;
use rand::{RngExt, SeedableRng};

use crate::consequence::classify_consequences;
use crate::proportions::{compute_major_isoform_proportions, compute_sample_proportions};
use crate::psi::{QuantifiedIsoform, compute_psi};
use crate::{Direction, EventForm, EventKind, MeanInterval, Segment, classify_events, find_event_form};

/// Parses a diagram in which each character is 100 bases, and `#` is exonic.
fn parse_exons(diagram: &str) -> Vec<Segment> {
    let (mut exons, mut start) = (Vec::new(), 0);
    for run in diagram.as_bytes().chunk_by(|a, b| a == b) {
        let end = start + 100 * run.len() as u32;
        if run[0] == b'#' {
            exons.push(start..end);
        }
        start = end;
    }
    exons
}

fn list_event_kinds(first: &[Segment], second: &[Segment]) -> Vec<EventKind> {
    classify_events(first, second).into_iter().map(|event| event.kind).collect()
}

#[test]
fn labels_and_directions_are_equal_on_both_strands() {
    let cases = [
        ("#-#-#", "#---#", "skipped_exon", "exon included more"),
        ("#-----#", "#-#-#-#", "skipped_exon", "exons skipped more"),
        ("#-#---#", "#---#-#", "mutually_exclusive_exons", "upstream exon used more"),
        ("##--#", "#---#", "alternative_5_site", "longer exon used more"),
        ("#---#", "#--##", "alternative_3_site", "shorter exon used more"),
        ("###-#", "#-#-#", "retained_intron", "intron retained more"),
        ("#-#-#", "#-###", "retained_intron", "intron spliced out more"),
        ("--#-#", "#---#", "alternative_first_exon", "downstream exon used more"),
        ("#-#-#", "--#-#", "alternative_first_exon", "upstream exon used more"),
        ("#-#--", "#---#", "alternative_last_exon", "upstream exon used more"),
        ("#-###--", "#-#---#", "alternative_last_exon", "upstream exon used more"),
        ("##-#", "-#-#", "alternative_start", "longer exon used more"),
        ("#-#-", "#-##", "alternative_end", "shorter exon used more"),
        ("#---", "--##", "no_shared_exon", "upstream exon used more"),
    ];
    for (up, down, expected_label, expected_direction) in cases {
        for strand in [Strand::Forward, Strand::Reverse] {
            let parse_stranded = |diagram: &str| match strand {
                Strand::Forward => parse_exons(diagram),
                _ => parse_exons(&diagram.chars().rev().join("")),
            };
            let events = classify_events(&parse_stranded(up), &parse_stranded(down));
            let [event] = &events[..] else { panic!("{up} {down} {strand:?}: {events:?}") };
            assert_eq!(event.get_label(strand), expected_label, "{up} {down} {strand:?}");
            let direction = Direction::from_psi_change(event, strand, event.is_in_first);
            assert_eq!(direction.as_label(), expected_direction, "{up} {down} {strand:?}");
        }
    }
}

#[test]
fn small_end_difference_is_reported_only_without_other_events() {
    assert_eq!(list_event_kinds(&[0..50, 100..150, 200..250], &[9..50, 200..250]), [EventKind::SkippedExon]);
    assert!(matches!(list_event_kinds(&[0..50, 200..250], &[9..50, 200..250])[..], [EventKind::TranscriptEnd(_)]));
}

#[test]
fn events_of_random_pairs_cover_differing_bases_and_distinguish_isoforms() {
    let mut rng = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(1);
    for _ in 0..3000 {
        let [first, second] =
            [(); 2].map(|()| parse_exons(&(0..14).map(|_| if rng.random_bool(0.5) { '#' } else { '-' }).join("")));
        if first.is_empty() || second.is_empty() {
            continue;
        }
        let events = classify_events(&first, &second);
        assert_eq!(events.is_empty(), first == second);
        assert_eq!(list_event_kinds(&first, &second), list_event_kinds(&second, &first));
        for event in &events {
            let (including, excluding) = if event.is_in_first { (&first, &second) } else { (&second, &first) };
            assert_eq!(find_event_form(event, including), Some(EventForm::Inclusion));
            assert_eq!(find_event_form(event, excluding), Some(EventForm::Exclusion));
        }
        // A terminal-exon event reports a complete exon even if the other isoform overlaps it.
        if events.iter().any(|event| matches!(event.kind, EventKind::TerminalExon(_))) {
            continue;
        }
        let reported = events
            .iter()
            .flat_map(|event| event.segments.iter().chain(&event.alternative_segments))
            .cloned()
            .collect_vec();
        for base in (50..1400).step_by(100) {
            let covers_base = |segments: &[Segment]| segments.iter().any(|segment| segment.contains(&base));
            assert_eq!(
                covers_base(&reported),
                covers_base(&first) != covers_base(&second),
                "{first:?} {second:?} {base}"
            );
        }
    }
}

#[test]
fn psi_sums_isoforms_of_each_form_and_ignores_uninformative_ones() {
    let exons = ["#-#-#", "#---#", "#-#-##", "----#"].map(parse_exons);
    let proportions = [[0.25, 0.0], [0.125, 0.0], [0.125, 0.0], [0.5, 1.0]].map(|row| row.map(Some));
    let isoforms = exons
        .iter()
        .zip(&proportions)
        .map(|(exons, proportions)| QuantifiedIsoform { exons, proportions })
        .collect_vec();
    assert_eq!(compute_psi(&classify_events(&exons[0], &exons[1])[0], &isoforms, 2), [Some(0.75), None]);
}

#[test]
fn consequences_follow_coding_sequences_and_biotypes() {
    let biotypes = ["", "protein_coding", "nonsense_mediated_decay", "retained_intron"];
    let mut models = TranscriptModels::new(["1"].into_iter().collect(), biotypes.into_iter().collect());
    let isoforms = [
        ("#-#-#-#", 250..650, 1),
        ("--#-#-#", 250..650, 1),
        ("#-#---#", 250..650, 1),
        ("#-#-#-#", 250..420, 2),
        ("#-###-#", 0..0, 3),
        ("#-###-#", 0..0, 0),
    ];
    for (diagram, coding, biotype) in isoforms {
        models.push(Locus { coding, biotype, ..Locus::default() }, parse_exons(diagram));
    }
    for (down, up, annotation_has_cds, expected) in [
        (0, 1, true, "coding_same"),
        (0, 2, true, "coding_changed"),
        (0, 3, true, "coding_changed,nmd_gained"),
        (0, 4, true, "coding_lost"),
        (0, 5, true, ""),
        (4, 0, true, "coding_gained"),
        (3, 0, true, "coding_changed,nmd_lost"),
        (4, 4, true, "noncoding"),
        (5, 5, true, "noncoding"),
        (5, 5, false, ""),
    ] {
        let consequences =
            classify_consequences(&models, annotation_has_cds, TranscriptId::new(down), TranscriptId::new(up));
        assert_eq!(consequences.iter().map(|consequence| consequence.as_label()).join(","), expected, "{down} to {up}");
    }
}

#[test]
fn sample_proportions_correct_for_length_and_are_nan_without_reads() {
    let samples = [vec![30.0, 20.0], vec![0.5, 0.25]].map(|estimates| Sample {
        name: String::new(),
        counts: ClassCounts::new(Vec::new()),
        estimates,
        lengths: Some(vec![10.0, 20.0]),
    });
    let proportions = compute_sample_proportions(&samples, &[1], &[0, 1]);
    assert!(proportions[0][0] == 0.25 && proportions[0][1].is_nan(), "{proportions:?}");
    assert_eq!(compute_major_isoform_proportions(&samples, &[0, 1], &[15.0, 10.0])[0], 0.75);
}

#[test]
fn interval_matches_t_test() {
    // From R: t.test(1:n)$conf.int[2].
    for (count, expected) in [(2, 7.853_102), (3, 4.484_138), (4, 4.554_260), (10, 7.665_851), (100, 56.256_509)] {
        let interval = MeanInterval::from_values(&(1..=count).map(f64::from).collect_vec(), None);
        assert!((interval.half_width / (expected - interval.centre) - 1.0).abs() < 0.01, "{count}: {interval:?}");
    }
}

#[test]
fn interval_skips_missing_values_and_is_centred_on_estimate() {
    let interval = MeanInterval::from_values(&[1.0, f64::NAN, 1.0], Some(2.0));
    assert!(interval.centre == 2.0 && (interval.half_width - 12.706).abs() < 1e-3, "{interval:?}");
    let interval = MeanInterval::from_values(&[3.0, f64::NAN], None);
    assert!(interval.centre == 3.0 && interval.half_width.is_nan(), "{interval:?}");
}
