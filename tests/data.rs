//! Building tables, finding their columns and choosing their rows.

use rethinking::ErrorKind;
use rethinking::data::{Column, Data};
use rethinking::ndarray::{Array2, array};

fn table(column: impl Into<Column>) -> Data {
    Data::from_columns([("x", column)]).unwrap()
}

fn trees() -> Data {
    Data::from_columns([("height", [18.5, 22.0, 9.25, 30.0])])
        .and_then(|data| data.with_column("species", ["ash", "oak", "elm", "oak"]))
        .and_then(|data| data.with_column("age", [Some(40), None, Some(12), Some(95)]))
        .unwrap()
}

#[test]
fn every_kind_of_number_makes_the_same_column() {
    let stored = vec![1_u8, 0];
    let grid = array![[1.0, 7.0], [0.0, 7.0]];
    let columns: [Column; 11] = [
        vec![1.0, 0.0].into(),
        [1.0_f32, -0.0].into(),
        (&[1_i64, 0]).into(),
        stored.as_slice().into(),
        (&stored).into(),
        [true, false].into(),
        [Some(1_usize), Some(0)].into(),
        array![1_i16, 0].into(),
        (&array![1_u128, 0]).into(),
        grid.column(0).into(),
        stored.iter().collect(),
    ];
    for data in columns.map(table) {
        assert_eq!(data.numbers("x").unwrap(), array![1.0, 0.0]);
        assert_eq!(data.labels("x").unwrap(), ["1", "0"]);
    }
}

#[test]
fn a_vector_of_floats_is_never_copied() {
    let values = vec![1.5, 2.5];
    let address = values.as_ptr();
    let data = table(values).with_column("y", [1, 2]).unwrap().filter("y", |y| y > 0.0).unwrap();
    assert_eq!(data.numbers("x").unwrap().as_ptr(), address);
}

#[test]
fn none_nan_and_empty_text_are_missing() {
    let columns: [Column; 4] = [
        [1.0, f64::NAN].into(),
        [Some(true), None].into(),
        ["NA", ""].into(),
        [Some("oak".to_owned()), None].into(),
    ];
    for column in columns {
        assert_eq!((column.len(), column.missing()), (2, 1));
        let error = table(column).labels("x").unwrap_err();
        assert_eq!((error.kind(), error.row()), (ErrorKind::Missing, Some(2)));
    }
}

#[test]
fn what_is_not_a_finite_number_is_named() {
    let cases = [
        (table([1.0, 2.0, f64::NAN]), ErrorKind::Missing, 3, "the value is missing"),
        (table([1.0, f64::NEG_INFINITY]), ErrorKind::InvalidValue, 2, "-inf is not finite"),
        (table(["oak"]), ErrorKind::InvalidValue, 1, "`oak` is text"),
    ];
    for (data, kind, row, cause) in cases {
        let error = data.numbers("x").unwrap_err();
        assert_eq!((error.kind(), error.row(), error.names()), (kind, Some(row), data.names()));
        assert!(
            error.to_string().starts_with(&format!("column `x`, row {row}: {cause}")),
            "{error}"
        );
    }
}

#[test]
fn long_ids_stay_exact_through_a_filter() {
    let data = table([u64::MAX, 3, u64::MAX - 1]).filter("x", |id| id > 3.0).unwrap();
    assert_eq!(data.labels("x").unwrap(), ["18446744073709551615", "18446744073709551614"]);
}

#[test]
fn letter_case_is_forgiven_only_when_that_is_safe() {
    let names = ["Height", "mass", "MASS", "A", "X_12"];
    let data = Data::from_array(names, &array![[1, 2, 3, 4, 5]]).unwrap();
    assert_eq!(
        ["height", "mass", "MASS"].map(|name| data.numbers(name).unwrap()[0]),
        [1.0, 2.0, 3.0]
    );
    for name in ["Mass", "a", "x_12"] {
        assert_eq!(data.column(name).unwrap_err().kind(), ErrorKind::UnknownName);
    }
    assert!(data.column("hieght").unwrap_err().to_string().contains("did you mean `Height`?"));
}

#[test]
fn shapes_that_do_not_fit_are_refused() {
    let cases = [
        (
            Data::from_columns([("x", vec![1]), ("y", vec![1, 2])]),
            "`y` has length 2, but `x` has length 1",
        ),
        (Data::from_columns([("x", [1]), ("x", [2])]), "two columns are named `x`"),
        (Data::from_columns([("", [1])]), "empty name"),
        (Data::with_rows(3).with_column("x", [1]), "the table has length 3"),
        (Data::from_array(["x"], &array![[1, 2]]), "needs 2 names, not 1"),
        (trees().with_matrix("X", &array![[1, 2]]), "the table's 4 rows"),
        (trees().with_matrix("X", &Array2::<f64>::zeros((4, 0))), "at least one column"),
    ];
    for (result, cause) in cases {
        let error = result.unwrap_err();
        assert!(error.kind() == ErrorKind::Shape && error.to_string().contains(cause), "{error:?}");
    }
}

#[test]
fn replacing_leaves_the_original_alone() {
    let data = trees();
    let changed = data.with_column("height", [1, 2, 3, 4]).unwrap();
    assert_eq!(changed.names(), data.names());
    assert_eq!([&data, &changed].map(|data| data.numbers("height").unwrap()[0]), [18.5, 1.0]);
}

#[test]
fn a_narrower_matrix_leaves_nothing_of_the_old_one() {
    let wide = table([0]).with_matrix("X", &array![[1, 2, 3]]).unwrap();
    let narrow = wide.with_matrix("X", array![[4], [5]].t()).unwrap();
    assert_eq!(narrow.names(), ["x", "X.1", "X.2"]);
    assert_eq!(narrow.numbers("X.2").unwrap()[0], 5.0);
}

#[test]
fn rows_with_missing_values_go_only_on_request() {
    assert_eq!(trees().filter("age", |age| age > 18.0).unwrap_err().row(), Some(2));
    assert_eq!(trees().drop_incomplete(["height"]).unwrap().rows(), 4);
    let old = trees().drop_incomplete(["age"]).unwrap().filter("age", |age| age > 18.0).unwrap();
    assert_eq!(old.labels("species").unwrap(), ["ash", "oak"]);
    assert_eq!(old.numbers("height").unwrap(), array![18.5, 30.0]);
    assert_eq!(trees().drop_incomplete(["girth"]).unwrap_err().kind(), ErrorKind::UnknownName);
}

#[test]
fn sampling_is_uniform_without_replacement() {
    let data = table([0, 1, 2, 3, 4]).with_column("twin", ["0", "1", "2", "3", "4"]).unwrap();
    let mut counts = [0.0_f64; 5];
    for seed in 0..2000 {
        let sample = data.sample_rows(2, seed).unwrap();
        let drawn = sample.numbers("x").unwrap();
        assert_ne!(drawn[0], drawn[1]);
        assert_eq!(sample.labels("x").unwrap(), sample.labels("twin").unwrap());
        assert_eq!(drawn, data.sample_rows(2, seed).unwrap().numbers("x").unwrap());
        drawn.iter().for_each(|&row| counts[row as usize] += 1.0);
    }
    // Each count is Binomial(2000, 0.4), with sd 21.9.
    assert!(counts.iter().all(|count| (count - 800.0).abs() < 5.0 * 21.9), "{counts:?}");
    assert_eq!(data.sample_rows(6, 1).unwrap_err().kind(), ErrorKind::Setting);
}

#[test]
fn a_table_prints_its_first_rows() {
    let expected = "\
4 rows x 3 columns
height  species  age
  18.5  ash       40
    22  oak       NA
... 2 more rows";
    assert_eq!(format!("{:.2}", trees()), expected);
    let sizes = table([0.1 + 0.2, 1e300, 1.5e-9]).to_string();
    assert_eq!(sizes, "3 rows x 1 column\n     x\n   0.3\n 1e300\n1.5e-9");
}

#[test]
fn a_table_can_be_shared_between_threads() {
    let data = trees();
    std::thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| assert_eq!(data.labels("species").unwrap()[2], "elm"));
        }
    });
}

fn json(text: &str) -> rethinking::Result<Data> {
    Data::from_json(text.as_bytes())
}

#[test]
fn json_gives_a_table_and_the_arrays_beside_it() {
    let data = json(
        r#"{"N": 3, "alpha": [1, 2], "y": [1.5, null, NaN], "g": ["NA", "a \"NaN\", b", "NA"],
            "X": [[1, 2], [3, 4], [5, 6]], "cube": [[[1], [2]], [[3], [4]]], "far": [-Infinity, NaN],
            "on": [true, false, true], "none": []}"#,
    )
    .unwrap();
    assert_eq!(data.names(), ["y", "g", "X.1", "X.2", "on"]);
    assert_eq!(data.column("y").unwrap().missing(), 2);
    assert_eq!(data.labels("g").unwrap(), ["NA", "a \"NaN\", b", "NA"]);

    let kept = data.filter("on", |on| on == 1.0).unwrap();
    let array = |name| kept.array(name).unwrap();
    assert_eq!(array("X"), rethinking::ndarray::array![[1.0, 2.0], [5.0, 6.0]].into_dyn());
    assert_eq!(array("N"), rethinking::ndarray::arr0(3.0).into_dyn());
    assert_eq!(array("cube")[[1, 0, 0]], 3.0);
    assert_eq!(array("none").shape(), [0]);
    assert!(kept.array("far").unwrap_err().to_string().contains("`far[1]` is -inf"));
    assert!(kept.numbers("alpha").unwrap_err().to_string().contains("is a vector of 2"));

    assert_eq!(json(r#"{"W": 6, "N": 9}"#).unwrap().numbers("W").unwrap().to_vec(), [6.0]);
    assert_eq!(json("{}").unwrap().rows(), 0);
}

#[test]
fn malformed_json_is_refused_at_its_place() {
    for (text, cause) in [
        (r#"{"X": [[1, 2], [3]]}"#, "`X[2]` has 1 entries"),
        (r#"{"X": [1, [3]]}"#, "`X[2]` is an array"),
        (r#"{"y": [1, "2 kg"]}"#, "value 2 is the text `2 kg`"),
        (r#"{"y": 1, "y": 2}"#, "`y` twice"),
        (r#"{"y": {"a": 1}}"#, "is an object"),
        (r#"[{"y": 1}]"#, "expected one object"),
        ("{\n\"y\": [1,", "line 2"),
        (&format!("{{\"y\": {}", "[".repeat(100_000)), "recursion limit"),
    ] {
        let error = json(text).unwrap_err();
        assert!(error.kind() == ErrorKind::Format && error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn a_table_of_groups_follows_its_key() {
    let counties = json(r#"{"county": ["Pine", "Lake"], "uranium": [0.4, -0.3]}"#).unwrap();
    let homes = Data::from_columns([("county", ["Lake", "Pine", "Lake"])]).unwrap();
    let data = homes.with_groups("county", &counties).unwrap();
    assert_eq!(data.numbers("uranium").unwrap().to_vec(), [-0.3, 0.4, -0.3]);
    let moved = data.with_column("county", ["Pine"; 3]).unwrap();
    assert_eq!(moved.numbers("uranium").unwrap().to_vec(), [0.4; 3]);

    assert_eq!(data.with_column("county", ["Elm"; 3]).unwrap_err().kind(), ErrorKind::UnseenLabel);
    assert!(counties.join(&homes, "county").unwrap_err().to_string().contains("rows 1 and 3"));
    assert!(data.join(&counties, "county").unwrap_err().to_string().contains("both tables"));
}

#[test]
fn rows_are_appended_by_name_and_keep_their_labels() -> rethinking::Result<()> {
    let first = Data::from_csv("id,mass,site,note\n007,1.5,1,NA\n8,NA,2,NA".as_bytes())?;
    let second = Data::from_csv("site,note,Mass,id\n3a,wet,2,7".as_bytes())?;
    let all = Data::with_rows(0).append(&first)?.append(&second)?.append(&Data::with_rows(0))?;
    assert_eq!(all.names(), first.names());
    assert_eq!(all.labels("id")?, ["007", "8", "7"]);
    assert_eq!(all.optional_numbers("mass")?, [Some(1.5), None, Some(2.0)]);
    assert_eq!(all.labels("site")?, ["1", "2", "3a"]);
    assert_eq!(all.optional_labels("note")?, [None, None, Some("wet".to_owned())]);
    for (a, b) in [(&first, &trees()), (&first.with_column("extra", [1, 2])?, &first)] {
        assert_eq!(a.append(b).unwrap_err().kind(), ErrorKind::Shape);
    }
    Ok(())
}

#[test]
fn gaps_are_filled_in_the_column_that_a_name_finds() -> rethinking::Result<()> {
    let filled = trees().fill_missing("AGE", 50)?;
    assert_eq!(filled.names(), trees().names());
    assert_eq!(filled.numbers("age")?, array![40.0, 50.0, 12.0, 95.0]);
    assert_eq!(
        trees().fill_missing("age", "unknown")?.labels("age")?,
        ["40", "unknown", "12", "95"]
    );
    assert_eq!(trees().fill_missing("age", f64::NAN).unwrap_err().kind(), ErrorKind::InvalidValue);
    Ok(())
}

fn written(data: &Data) -> String {
    let mut bytes = Vec::new();
    data.write_csv(&mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

#[test]
fn a_written_table_reads_back_whole() -> rethinking::Result<()> {
    let labels = ["=1+1", "NA", "a \"b\",\nc", "x;=y", "'90s", "O'Hara", "1-2", "#7", "a;'b", "-"];
    let bits = |k: u64| f64::from_bits(k.wrapping_mul(0x9e37_79b9_7f4a_7c15) | 1);
    let data = Data::from_columns([("@label", labels)])?
        .with_column("code", Vec::from_iter((0..10).map(|k| format!("{k}.10"))))?
        .with_column("answer", ["TRUE"; 10])?
        .with_column("any", Vec::from_iter((1..=10).map(bits)))?
        .with_column("id", Vec::from_iter((0..10).map(|k| i64::MAX - k)))?
        .with_column("gappy", Vec::from_iter((0..10).map(|k| (k % 3 > 0).then_some("oak"))))?;
    let back = Data::from_csv(written(&data).as_bytes())?;
    assert_eq!(back.names(), data.names());
    for name in data.names() {
        assert_eq!(back.optional_labels(name)?, data.optional_labels(name)?);
        assert_eq!(back.column(name)?.is_numeric(), data.column(name)?.is_numeric());
    }
    Ok(())
}

#[test]
fn written_text_stays_text_and_special_values_have_their_r_names() -> rethinking::Result<()> {
    let data = Data::from_columns([
        ("=1+1", [f64::NAN]),
        (" @x", [f64::INFINITY]),
        ("a[\"b\";=c]", [f64::NEG_INFINITY]),
    ])?
    .with_column("1-2", ["+A1"])?;
    assert_eq!(
        written(&data),
        "\"'=1+1\",\"' @x\",\"a[\"\"b\"\";'=c]\",\"'1-2\"\nNA,Inf,-Inf,\"'+A1\"\n"
    );
    assert_eq!(data.write_csv(&mut &mut [0_u8; 6][..]).unwrap_err().kind(), ErrorKind::Io);
    Ok(())
}

#[cfg(feature = "serde")]
#[test]
fn structs_become_rows() -> rethinking::Result<()> {
    use serde::Serialize;
    use serde_json::json;

    #[derive(Serialize)]
    enum Arm {
        Control,
        Dosed(u8),
    }
    #[derive(Serialize)]
    struct Place {
        east: f32,
    }
    #[derive(Serialize)]
    struct Visit {
        user: u64,
        arm: Arm,
        place: Option<Place>,
        #[serde(rename = "X")]
        features: [f64; 2],
        #[serde(skip_serializing_if = "Option::is_none")]
        note: Option<char>,
    }
    let visit = |user, arm, place, note| Visit { user, arm, place, features: [1.0, 0.5], note };
    let data = Data::from_rows([
        visit(u64::MAX, Arm::Control, None, None),
        visit(2, Arm::Control, Some(Place { east: 0.25 }), Some('!')),
    ])?;
    assert_eq!(data.names(), ["user", "arm", "X.1", "X.2", "place.east", "note"]);
    assert_eq!(data.labels("user")?, ["18446744073709551615", "2"]);
    assert_eq!(data.labels("arm")?, ["Control"; 2]);
    assert_eq!(data.optional_numbers("place.east")?, [None, Some(0.25)]);
    assert_eq!(data.optional_labels("note")?, [None, Some("!".to_owned())]);
    assert_eq!(data.array("X")?.shape(), [2, 2]);

    let rows = json!([{"n": 1, "tree": "oak", "x": 0.5}, {"n": 2, "tree": null, "x": 2.0}]);
    assert_eq!(serde_json::to_value(Data::from_rows(rows.as_array().unwrap())?).unwrap(), rows);

    let refusal = |result: rethinking::Result<Data>| result.unwrap_err().to_string();
    assert!(refusal(Data::from_rows([visit(1, Arm::Dosed(2), None, None)])).contains("`Dosed`"));
    assert!(
        refusal(Data::from_rows([json!({"a": 1}), json!({"a": "b"})]))
            .starts_with("row 2: the field `a`")
    );
    assert!(refusal(Data::from_rows([json!({"a": {"b": 1}, "a.b": 2})])).contains("twice"));
    assert!(refusal(Data::from_rows([(1, 2)])).contains("no named fields"));
    assert!(refusal(Data::from_rows([1.5])).contains("no named fields"));
    Ok(())
}

fn csv(text: &str) -> Data {
    Data::from_csv(text.as_bytes()).unwrap()
}

#[test]
fn a_filled_fact_about_groups_counts_once_for_each() -> rethinking::Result<()> {
    let homes = csv("county\nA\nA\nA\nB\nC");
    let data = homes.with_groups("county", &csv("county,u\nA,3\nB,NA\nC,0"))?;
    let data = data.fill_missing("u", 0)?;
    let model = rethinking::Model::parse("u ~ dnorm(m, 1), m ~ dflat()", &data)?;
    assert!((rethinking::map(&model, &data)?.coef("m")? - 1.0).abs() < 1e-9);
    Ok(())
}

#[test]
fn a_zero_at_the_end_of_a_label_survives_append_and_join() -> rethinking::Result<()> {
    let all = csv("plot\n1.1\n1.9\n1.10").append(&csv("plot\n1.10\n1.11"))?;
    assert_eq!(all.labels("plot")?, ["1.1", "1.9", "1.10", "1.10", "1.11"]);
    let doses =
        csv("dose\n0.25\n0.50\nNA").fill_missing("dose", 0.5)?.append(&csv("dose\n0.75"))?;
    assert_eq!(doses.labels("dose")?, ["0.25", "0.5", "0.5", "0.75"]);
    let joined = csv("plot\n1.10\n2").join(&csv("plot,area\n2.00,5\n1.10,7"), "plot")?;
    assert_eq!(joined.numbers("area")?.to_vec(), [7.0, 5.0]);
    Ok(())
}

#[test]
fn what_is_beside_a_table_survives_append_and_any_case_of_its_key() -> rethinking::Result<()> {
    let first = csv("County\nA").with_groups("county", &csv("county,u\nA,3"))?;
    let second = csv("County\nB").with_groups("county", &csv("county,u\nA,3\nB,4"))?;
    let swapped = first.append(&second)?.with_column("County", ["B", "A"])?;
    assert_eq!(swapped.numbers("u")?.to_vec(), [4.0, 3.0]);

    let other = csv("County\nA").with_groups("county", &csv("county,u\nA,9"))?;
    assert!(first.append(&other).unwrap_err().to_string().contains("disagree on `u` for `A`"));

    let data = Data::with_rows(0).with_scalar("s", 2.0)?.append(&csv("y\n6"))?;
    let model = rethinking::Model::parse("y ~ dnorm(s * m, 1), m ~ dflat()", &data)?;
    assert!((rethinking::map(&model, &data)?.coef("m")? - 3.0).abs() < 1e-9);
    Ok(())
}

#[test]
fn no_label_or_column_is_lost_to_another_like_it() -> rethinking::Result<()> {
    let ids = json(r#"{"id": [18446744073709551615, 18446744073709551614]}"#)?;
    assert_eq!(ids.labels("id")?, ["18446744073709551615", "18446744073709551614"]);
    let error = json(r#"{"X": [[1, 2], [3, 4]], "X.1": [7, 8]}"#).unwrap_err();
    assert!(error.to_string().contains("`X.1` twice"), "{error}");

    let mut file = Vec::new();
    table(["N/A", "n/a", "oak"]).write_csv(&mut file)?;
    assert_eq!(Data::from_csv(&file[..])?.labels("x")?, ["N/A", "n/a", "oak"]);
    Ok(())
}
