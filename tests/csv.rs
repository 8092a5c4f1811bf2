//! CSV as people save it: each form reads as the clean file does, or gets a message with its line.

use std::path::Path;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use rethinking::data::{Csv, Data, Decimal};
use rethinking::limits::{CSV_BYTES, CSV_COLUMNS, CSV_ROW_BYTES};
use rethinking::{ErrorKind, Result};

const CLEAN: &str =
    "site,height,change,alive\noak,151.765,-5,1\nelm tree,139.7,1200,0\noak,8,0.25,1\n";

fn read(text: &str) -> Result<Data> {
    Data::from_csv(text.as_bytes())
}

fn y(text: &str) -> Result<Vec<f64>> {
    Ok(read(text)?.numbers("y")?.to_vec())
}

#[track_caller]
fn refused(text: &str, line: u64, cause: &str) {
    let message = y(text).expect_err(text).to_string();
    let has_line = [' ', ','].iter().any(|end| message.contains(&format!("line {line}{end}")));
    assert!(has_line && message.contains(cause), "{text:?}: {message}");
}

#[test]
fn every_form_gives_the_clean_result() {
    let each_line =
        |change: fn(&str) -> String| CLEAN.lines().map(|line| change(line) + "\n").collect();
    for separator in [",", ";", "\t", "|"] {
        let forms = [
            CLEAN.to_owned(),
            format!("\u{feff}{CLEAN}"),
            CLEAN.trim_end().to_owned(),
            CLEAN.replace('\n', "\r\n"),
            CLEAN.replace('\n', "\r"),
            CLEAN.replace('\n', "\n\n  \n,,,\n"),
            CLEAN.replace(',', " , "),
            CLEAN.replace(",1\n", ",TRUE\n").replace(",0\n", ",false\n"),
            CLEAN.replace("height", "HEIGHT"),
            CLEAN.replace("-5", "\u{2212}5").replace("1200", "+1.2E+03"),
            each_line(|line| format!("\"{}\"", line.replace(',', "\", \""))),
            each_line(|line| format!("{line},")),
            each_line(|line| format!(",{line}")),
            CLEAN.replace('\n', ",\n").replacen(",\n", "\n", 1),
            format!("Survey of 2024\n{CLEAN}"),
            format!("Survey,,,\n,,,\n{CLEAN}"),
            format!("sep=,\n{CLEAN}"),
            format!("Source,field book\nRows,3\n\n{CLEAN}"),
            format!("Place,Size,,\n{CLEAN}"),
            format!("{}{CLEAN}# done\n", "# step = 1\n#\n".repeat(200)),
            CLEAN.replace("\nelm", "\n# oak,1,2,3\n#a note\nelm"),
            format!("# {CLEAN}"),
        ];
        for form in forms.map(|form| form.replace(',', separator)) {
            let with_commas = (separator != ",").then(|| form.replace('.', ","));
            for text in with_commas.into_iter().chain([form]) {
                let data = read(&text).unwrap_or_else(|error| panic!("{text:?}: {error}"));
                let numbers = |name| data.numbers(name).expect(&text).to_vec();
                assert_eq!(data.names().len(), 4, "{text:?}");
                assert_eq!(numbers("height"), [151.765, 139.7, 8.0]);
                assert_eq!(numbers("change"), [-5.0, 1200.0, 0.25]);
                assert_eq!(data.labels("site").unwrap(), ["oak", "elm tree", "oak"]);
                assert_eq!(data.labels("alive").unwrap(), ["1", "0", "1"]);
            }
        }
    }
}

#[test]
fn narrow_tables_and_row_names_are_told_from_titles_and_decimal_commas() {
    for text in [
        "y\n1.5\n2\n",
        "y\n1,5\n2\n",
        "y\n1,5\n2,0\n",
        "y\n\"1,5\"\n2\n",
        "Heights\n\ny\n1.5\n2\n",
        "Heights\nx,y\n1,1.5\n2,2\n",
        "Adult heights\ny\n1.5\n2\n",
        "x;y;\na;1;1.5;\nb;2;2;\n",
        "Heights, by age\nx;y\n1;1,5\n2;2\n",
        "Heights, by age\nx,y\n1,1.5\n2,2\n",
        "Source,field book\n\nx,y\n1,1.5\n2,2\n",
        "\"y\"\n\"a\",1.5\n\"b\",2\n",
        "x\ty\na\t1\t1.5\nb\t2\t2\n",
        ",y\n0,1.5\n1,2\n",
        "y,2019,2020\n1.5,3,4\n2,5,6\n",
        "Survey\n\ny,2019,2020\n1.5,3,4\n2,5,6\n",
        "x y\n1 1.5\n2 2\n",
        "  x     y\n 10   1,5\n  2   2  \n",
        "\"x\" \"y\"\n\"1\" \"elm tree\" 1.5\n\"2\" \"\" 2\n",
        "  y z\n1 1.5 a\n2 2.0 b\n",
        "# x y\n1 1.5\n2 2\n",
        "# of visits,y\n1,1.5\n2,2\n",
        "colour,y\n#ff0000,1.5\n#7,2\n",
        "#,y\n1,1.5\n2,2\n",
        "Survey data\nx, y\n1, 1.5\n2, 2\n",
        "y,address\n1.5,\"1 Main St\nAlby, Kent\"\n2,\"Flat 2,\nHigh Road\"\n",
        "address,y\n\"1 Main St\nAlby,Kent\",1.5\nb,2\n",
        "y,note\n1.5,a;b\n2,c;d\n",
        "y,note\n1.5,\"two\nlines\"\n2,\"say \"\"a,b\"\"\"\n",
    ] {
        assert_eq!(y(text), Ok(vec![1.5, 2.0]), "{text:?}");
    }
}

#[test]
fn marks_are_read_when_the_file_settles_them() {
    for (text, expected) in [
        ("x;y\n0,5;1,234\n", 1.234),
        ("x;y\n0.5;1.234\n", 1.234),
        ("x,y\n5,1.234\n", 1.234),
        ("x;y\n5;1,234\n6;0,5\n", 1.234),
        ("x,y\n5,\"1,234\"\n6,\"2,000.5\"\n", 1234.0),
        ("x;y\n5;1.234\n6;2.000,5\n", 1234.0),
        ("x;y\n5;-1\u{a0}234,5\n", -1234.5),
    ] {
        assert_eq!(y(text).expect(text)[0], expected, "{text:?}");
    }
}

#[test]
fn ambiguous_marks_need_the_setting() {
    for (text, as_point, as_comma) in [
        ("x,y\n1,7\n2.5,\"1,234\"\n", 1234.0, 1.234),
        ("x;y\n1;7\n2;1,234\n", 1234.0, 1.234),
        ("x;y\n1;7\n2;1.234\n", 1.234, 1234.0),
        ("x\ty\n1\t7\n2,5\t1.234\n", 1.234, 1234.0),
    ] {
        refused(text, 3, "`Decimal::Point` or `Decimal::Comma`");
        let with = |decimal| {
            Data::from_csv_with(text.as_bytes(), decimal).unwrap().numbers("y").unwrap()[1]
        };
        assert_eq!([Decimal::Point, Decimal::Comma].map(with), [as_point, as_comma]);
    }
    refused("x;y\n1;2.5\n2;1,234\n", 3, "`1,234` is ambiguous");
    refused("x;y\n1;2.5\n2;3,5\n3;4.5\n", 3, "`3,5` does not agree");
    let wrong = Data::from_csv_with("y\n2.5\n".as_bytes(), Decimal::Comma).unwrap();
    assert!(wrong.numbers("y").unwrap_err().to_string().contains("`2.5` is not a number when"));
}

#[test]
fn a_stray_word_stops_only_its_use_as_numbers() {
    for word in ["3a", "#DIV/0!", "12 kg", "(5)", "5-", "1.2.3", "TRUE", "-"] {
        for end in ["\n", "\r\n", "\r"] {
            let text = format!("Title\n\nx,y\n1,1.10\n\n2,2\n3,{word}\n").replace('\n', end);
            refused(&text, 7, &format!("`{word}` is not a number"));
            let data = read(&text).unwrap();
            assert_eq!(data.labels("y").unwrap(), ["1.10", "2", word]);
            assert_eq!(
                data.filter("x", |x| x > 1.0).unwrap().numbers("y").unwrap_err().row(),
                Some(2)
            );
        }
    }
    refused("x,y\ncm,kg\n1,2\n", 2, "`kg` is not a number");
    refused("x,y\n1,$2\n", 2, "`$2` is not a number");
    refused("x,y\n\"two\nlines\",2\nb,oops\n", 4, "`oops`");
    refused(&format!("x,y\r\n{}1,oops\r\n", "1,2\r\n".repeat(70_000)), 70_002, "`oops`");
}

#[test]
fn no_row_is_lost_or_invented() {
    refused("x,y,x\n1,2,3\n", 1, "two columns named `x`");
    refused("1,2\n3,4\n", 1, "not column names");
    refused("x,y\n1,2\n3\n4,5\n", 3, "1 cell,");
    refused("x,y\n1,2\n3,4,5\n6,7\n", 3, "3 cells");
    refused("x,y\n1,2,5\n3,4,5\n", 2, "put quotes around");
    refused("x,y\n1,5,\n2,3\n4,5\n", 2, "3 cells");
    refused("x;y\n1;2;\n3;4;note\n", 3, "3 cells");
    refused("\"x\",\"y\"\n\"oak\",1,5\n\"oak\",2,5\n", 2, "3 cells");
    refused("x,y,z\n1,2,3\n4,5\n6,7,8\n", 3, "2 cells");
    refused("y,note\n1,\"open\n2,b\n3,c\n", 2, "opens a quote");
    refused("y,note\n1,\"\n2,b\n3,\"\n4,d\n", 2, "opens a quote");
    refused("x,y\n1,2\n\nx,y,z\n3,4,5\n6,7,8\n", 4, "3 cells");
    refused("site,y\noak,1.5\nash,2\nTotal,3.5\n", 4, "row of totals");
    assert_eq!(y("eclipse,y\npartial,1\nannular,2\ntotal,7\n"), Ok(vec![1.0, 2.0, 7.0]));
    assert_eq!(read("site,y\noak,NA\n\nash,NA\nelm,2\n").unwrap().rows(), 3);
}

#[test]
fn a_note_takes_no_row_with_it() {
    refused("x,y\n1,2\n# new scale,\"Kern\n5,6\n7,8\n", 3, "opens a quote");
    refused("x y\n1 2\n3 4\n# pots are 5 \" wide\n5 6\n", 4, "opens a quote");
    assert_eq!(y("x,y\n1,2\n########,4\n5,6\n").unwrap(), [2.0, 4.0, 6.0]);
    assert_eq!(y("x,y\n1,2\n####,\n## a, b\n5,6\n").unwrap(), [2.0, 6.0]);
    assert_eq!(y("id,y,\n#6,2,\na,3,\n#7,4\nb,5,\n").unwrap(), [2.0, 3.0, 4.0, 5.0]);
}

#[test]
fn a_header_that_lacks_a_name_does_not_shift_the_columns() {
    for separator in ["\t", ";", "|", " "] {
        let text = "x,y\n151.8,47.8,1\n139.7,36.5,0\n".replace(',', separator);
        assert!(y(&text).is_err(), "{text}");
    }
    assert_eq!(y("x\ty\n1\t5\t6\n4\t7\t8\n").unwrap(), [6.0, 8.0]);
    assert_eq!(y("x\ty\nFiat\t5\t6\nSaab\t7\t8\n").unwrap(), [6.0, 8.0]);
}

#[test]
fn a_column_with_thousands_shows_the_decimal_mark_of_the_others() {
    for prices in [["234,50", "1.345,00"], ["1.345,00", "12"], ["1.234.567", "12"]] {
        refused(
            &format!("price\ty\n{}\t1.234\n{}\t12.345\n", prices[0], prices[1]),
            2,
            "ambiguous",
        );
    }
    assert_eq!(y("ip,y\n10.100.200.101,1.234\n").unwrap(), [1.234]);
    assert_eq!(y("price\ty\n1,345.00\t1.234\n").unwrap(), [1.234]);
}

#[test]
fn titles_and_remarks_do_not_pass_for_the_header() {
    for (text, names, rows) in [
        (
            "Population by town\ntown,2019,2020\nAlby,3,4\nOrsa,5,6\n",
            &["town", "2019", "2020"][..],
            2,
        ),
        ("Population\ntown,2020,2019\nAlby,3,4\nOrsa,5,6\n", &["town", "2020", "2019"], 2),
        ("Population,,\ntown,2019,2020\nAlby,3,4\nOrsa,5,6\n", &["town", "2019", "2020"], 2),
        ("Heights, 2024\n\nx,y\n1,2\n3,4\n", &["x", "y"], 2),
        ("tree,site,\noak,a,\nash,b,checked\nelm,c,\n", &["tree", "site", "unnamed_3"], 3),
        ("y,,\n2,,\n4,,check\n6,,\n", &["y", "unnamed_3"], 3),
        (",,y\na,1,2\nb,3,4\n", &["unnamed_1", "unnamed_2", "y"], 2),
        ("Trees,spring,\nid,y,note\na,red,\nb,blue,\nc,green,x\nd,red,\n", &["id", "y", "note"], 4),
        ("# note, more\ny,true\n1,1\n0,1\n", &["y", "true"], 2),
        ("# site,mass\nA,NA\nB,2\n", &["site", "mass"], 2),
    ] {
        let data = read(text).unwrap();
        assert_eq!(data.names(), names, "{text}");
        assert_eq!(data.rows(), rows, "{text}");
    }
}

#[test]
fn a_long_file_keeps_its_rows_in_order() {
    let rows: String = (0..30_000).map(|row| format!("\"plot {row}\",{row}\n")).collect();
    let expected: Vec<_> = (0..30_000).map(f64::from).collect();
    assert_eq!(y(&format!("x,y\n{rows}")), Ok(expected));
    refused(&format!("x,y\n{rows}1\n{rows}"), 30_002, "1 cell,");
}

#[test]
fn missing_values_keep_their_rows() {
    let data = read("x,y\nNA,NA\n,1\nNa,n/a\nNan,NaN\n").unwrap();
    assert_eq!(["x", "y"].map(|name| data.column(name).unwrap().missing()), [2, 3]);
    assert_eq!(y("y\n1\n\"\"\n3\n").unwrap_err().row(), Some(2));
    assert!(y("y\n1\nInf\n").unwrap_err().to_string().contains("row 2: inf is not finite"));
}

#[test]
fn labels_stay_exact() {
    let data = read("y\n007\n7\n1.0\n-0\n9007199254740993\n9007199254740992\n").unwrap();
    assert_eq!(
        data.labels("y").unwrap(),
        ["007", "7", "1", "0", "9007199254740993", "9007199254740992"]
    );
    assert_eq!(data.numbers("y").unwrap()[0], 7.0);
    assert_eq!(read("x;y\na;1,0\n").unwrap().labels("y").unwrap(), ["1"]);
    assert_eq!(read("y\nCafe\u{301}\nCaf\u{e9}\n").unwrap().labels("y").unwrap(), ["Caf\u{e9}"; 2]);
}

#[test]
fn a_zero_at_the_end_tells_labels_apart_unless_it_is_the_format() {
    let plots = read("y\n1.1\n1.10\n2.10\n1.9\n").unwrap();
    assert_eq!(plots.labels("y").unwrap(), ["1.1", "1.10", "2.10", "1.9"]);
    assert_eq!(plots.numbers("y").unwrap().to_vec(), [1.1, 1.1, 2.1, 1.9]);
    assert_eq!(plots.filter("y", |y| y > 2.0).unwrap().labels("y").unwrap(), ["2.10"]);
    assert_eq!(read("y\n0.50\n1.00\n1.25\n").unwrap().labels("y").unwrap(), ["0.5", "1", "1.25"]);

    let soils = read("y,soil\n1.1,clay\n1.10,sand\n").unwrap();
    let joined = read("y\n1.10\n").unwrap().join(&soils, "y").unwrap();
    assert_eq!(joined.labels("soil").unwrap(), ["sand"]);
}

#[test]
fn a_quoted_na_is_a_label_among_text_and_a_gap_among_numbers() {
    let data = read("g,y\n\"NA\",\"NA\"\n\"a \"\"b\"\"\",\"2\"\nNA,\"3\"\n").unwrap();
    assert_eq!(["g", "y"].map(|name| data.column(name).unwrap().missing()), [1, 1]);
    assert_eq!(data.drop_incomplete(["g"]).unwrap().labels("g").unwrap(), ["NA", "a \"b\""]);
    assert_eq!(read("g,y\n\"NA\",1\n").unwrap().labels("g").unwrap(), ["NA"]);
}

#[test]
fn one_column_of_phrases_and_an_unnamed_first_column_keep_their_header() {
    assert_eq!(read("full name\nAnn Lee\nBo Yu\n").unwrap().names(), ["full name"]);
    assert_eq!(y("y\n1 234\n2 345\n"), Ok(vec![1234.0, 2345.0]));
    for text in [",site,y\nr1,oak,NA\nr2,ash,2\n", ",site,y\nr1,oak,low\nr2,ash,high\n"] {
        let data = read(text).unwrap();
        assert_eq!(data.names(), ["unnamed_1", "site", "y"]);
        assert_eq!(data.rows(), 2);
    }
}

#[test]
fn a_row_of_units_is_named_whichever_column_meets_it() {
    let data = read("site,count,y\n,,kg\noak,1,2.5\nash,2,3\n").unwrap();
    for error in [data.labels("site").err(), data.numbers("count").err(), data.numbers("y").err()] {
        let message = error.unwrap().to_string();
        assert!(message.contains("line 2") && message.contains("units"), "{message}");
    }
}

#[test]
fn what_is_stated_is_not_guessed() {
    let text = "g:id:y\nNA:1.10:-9.0\nEU:1.1:.\nEU:007:3\n".as_bytes();
    let csv = Csv::new().separator(':').missing(["-9", "."]);
    let data = csv.clone().numbers(["id"]).text(["y"]).read_from(text).unwrap();
    assert_eq!(data.labels("g").unwrap(), ["NA", "EU", "EU"]);
    assert_eq!(data.labels("id").unwrap(), ["1.1", "1.1", "7"]);
    let y = data.column("y").unwrap();
    assert!(!y.is_numeric() && y.missing() == 2);

    let kind = |csv: Csv| csv.read_from(text).unwrap_err().kind();
    assert_eq!(kind(csv.clone().numbers(["g"])), ErrorKind::InvalidValue);
    assert_eq!(kind(csv.clone().text(["absent"])), ErrorKind::UnknownName);
    assert_eq!(kind(csv.separator('§')), ErrorKind::Setting);
}

#[test]
fn files_that_cannot_be_read_say_why() {
    let latin = Data::from_csv(&b"site,y\noak,1\nCaf\xe9,2\n"[..]).unwrap_err().to_string();
    assert!(latin.starts_with("line 3 is not UTF-8"), "{latin}");
    for empty in ["", "\n \n", "x,y\n"] {
        assert_eq!(read(empty).unwrap_err().kind(), ErrorKind::Shape);
    }
    let absent = Data::read_csv("absent.csv").unwrap_err();
    assert!(absent.kind() == ErrorKind::Io && absent.to_string().starts_with("absent.csv: "));
    let source = std::error::Error::source(&absent).unwrap().downcast_ref::<std::io::Error>();
    assert_eq!(source.unwrap().kind(), std::io::ErrorKind::NotFound);
}

#[test]
fn limits_are_enforced() {
    for text in
        ["x,".repeat(CSV_COLUMNS), "\"x\",".repeat(2 * CSV_COLUMNS), "x".repeat(CSV_ROW_BYTES + 1)]
    {
        assert_eq!(read(&text).unwrap_err().kind(), ErrorKind::Limit);
    }
    // Elsewhere an empty file of this length would take real space.
    if cfg!(unix) {
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("sparse.csv");
        std::fs::File::create(&path).unwrap().set_len(CSV_BYTES + 1).unwrap();
        let result = Data::read_csv(&path);
        std::fs::remove_file(path).unwrap();
        assert!(result.unwrap_err().to_string().contains("limit of 4 GiB"));
    }
}

#[test]
#[ignore = "needs ../shared/reference"]
fn shared_published_files_read_as_their_authors_meant() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/reference/as-published");
    for (file, size, name, missing, mean) in [
        ("Howell1", (544, 4), "height", 0, Some(138.2636)),
        ("UCBadmit", (12, 5), "admit", 0, Some(146.25)),
        ("WaffleDivorce", (50, 13), "Divorce SE", 0, Some(0.9618)),
        ("rugged", (234, 51), "rgdppc_2000", 64, Some(9094.893)),
        ("milk", (29, 8), "neocortex.perc", 12, Some(67.57588)),
        ("chimpanzees", (504, 8), "recipient", 252, None),
    ] {
        let data = Data::read_csv(folder.join(format!("{file}.csv"))).unwrap();
        assert_eq!((data.rows(), data.names().len()), size);
        assert_eq!(data.column(name).unwrap().missing(), missing);
        let found = data.drop_incomplete([name]).unwrap().numbers(name).unwrap().mean().unwrap();
        assert!(mean.is_none_or(|mean| (found / mean - 1.0).abs() < 1e-6), "{file}: {found}");
    }
}

fn seeded() -> Config {
    Config {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn numbers_agree_with_the_standard_library(
        number in r"[-+]?[0-9]{1,12}(\.[0-9]{1,12})?([eE]-?[0-9]{1,2})?",
    ) {
        let expected = Ok(vec![number.parse::<f64>().unwrap(), 0.5]);
        prop_assert_eq!(&y(&format!("x,y\n1,{number}\n2,0.5\n")), &expected);
        prop_assert_eq!(&y(&format!("x;y\n1;{number}\n2;0.5\n").replace('.', ",")), &expected);
    }

    #[test]
    fn any_text_gives_a_whole_table_or_an_error(
        text in "([,;\t\r\" #|.1e0y\u{2212}\u{feff}-]|\n|NA|TRUE|234|Total){0,40}",
    ) {
        if let Ok(data) = read(&text) {
            for name in data.names() {
                prop_assert!(data.labels(name).map_or(true, |all| all.len() == data.rows()));
                prop_assert!(data.numbers(name).map_or(true, |all| all.iter().all(|x| x.is_finite())));
            }
        }
    }
}
