//! `isodelta demo`.

use crate::support::Fixture;

#[test]
fn demo_runs_without_inputs_and_can_be_rerun() {
    let fixture = Fixture::new();
    for _ in 0..2 {
        assert!(fixture.run_line("demo").unwrap().contains("Against the truth"));
    }
    assert!(fixture.has_path("isodelta-demo/genes.tsv"));
    let results = "isodelta-demo isodelta-demo/methods/bandits isodelta-demo/methods/empires";
    fixture.run_line(&format!("evaluate isodelta-demo {results} --level gene -o out")).unwrap();
    let scores = fixture.read_table("scores");
    assert_eq!(scores.rows.len(), 3);
    assert!(scores.iter_ids().all(|method| scores.get_number(method, "ap") > 0.6));
    assert_eq!(fixture.read_text("isodelta-demo/scores/scores.tsv").lines().count(), 1 + 3 * 3);
}

#[test]
fn demo_rejects_directory_with_user_files() {
    let fixture = Fixture::new();
    fixture.write_file("existing/samples.tsv", "user data");
    assert!(fixture.run_line("demo -o existing").is_err());
    assert_eq!(fixture.read_text("existing/samples.tsv"), "user data");
}
