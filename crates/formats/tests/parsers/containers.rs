//! Encoders for small test files in the binary formats that isodelta reads.

use std::io::{Cursor, Write};
use std::sync::Arc;

use parquet::data_type::{ByteArray, ByteArrayType, DoubleType};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;

pub fn encode_gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

/// Converts a tab-separated `table` to worksheet XML that starts at cell B1. Cells that round-trip become numbers.
pub fn encode_worksheet(table: &str) -> String {
    let encode_cell = |row: usize, column: usize, text: &str| {
        let reference = format!("{}{row}", char::from(b'B' + column as u8));
        match text.parse::<f64>().is_ok_and(|number| number.to_string() == text) {
            true => format!(r#"<c r="{reference}"><v>{text}</v></c>"#),
            false => format!(r#"<c r="{reference}" t="inlineStr"><is><t>{text}</t></is></c>"#),
        }
    };
    let encode_row = |(row, line): (usize, &str)| {
        let cells: String = line.split('\t').enumerate().map(|(column, text)| encode_cell(row, column, text)).collect();
        format!(r#"<row r="{row}">{cells}</row>"#)
    };
    let rows: String = (1..).zip(table.lines()).map(encode_row).collect();
    format!("<worksheet><sheetData>{rows}</sheetData></worksheet>")
}

/// Builds an xlsx file from the XML of its `worksheets`.
pub fn encode_workbook(worksheets: &[impl AsRef<[u8]>]) -> Vec<u8> {
    const NAMESPACE: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let mut add_entry = |name: &str, content: &[u8]| {
        let options = zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
        zip.start_file(name, options).unwrap();
        zip.write_all(content).unwrap();
    };
    let format_relationship = |id: usize, kind: &str, target: &str| {
        format!(r#"<Relationship Id="r{id}" Type="{NAMESPACE}/{kind}" Target="{target}"/>"#)
    };
    let (mut sheets, mut relationships) = (String::new(), String::new());
    for (id, worksheet) in (1..).zip(worksheets) {
        add_entry(&format!("xl/worksheets/sheet{id}.xml"), worksheet.as_ref());
        sheets += &format!(r#"<sheet name="Sheet{id}" sheetId="{id}" r:id="r{id}"/>"#);
        relationships += &format_relationship(id, "worksheet", &format!("worksheets/sheet{id}.xml"));
    }
    let root = format_relationship(1, "officeDocument", "xl/workbook.xml");
    add_entry("_rels/.rels", format!("<Relationships>{root}</Relationships>").as_bytes());
    add_entry("xl/_rels/workbook.xml.rels", format!("<Relationships>{relationships}</Relationships>").as_bytes());
    let workbook = format!(r#"<workbook xmlns:r="{NAMESPACE}"><sheets>{sheets}</sheets></workbook>"#);
    add_entry("xl/workbook.xml", workbook.as_bytes());
    zip.finish().unwrap().into_inner()
}

/// Converts a tab-separated `table` to Parquet, in row groups of 50. Numeric columns become doubles.
pub fn encode_parquet(table: &str) -> Vec<u8> {
    let rows: Vec<Vec<&str>> = table.lines().map(|line| line.split('\t').collect()).collect();
    let is_numeric = |column: usize| rows[1..].iter().all(|row| row[column].parse::<f64>().is_ok());
    let format_field =
        |(column, name)| format!("required {} {name};", if is_numeric(column) { "double" } else { "binary" });
    let schema = format!("message table {{ {} }}", rows[0].iter().enumerate().map(format_field).collect::<String>());
    let schema = Arc::new(parse_message_type(&schema).unwrap());
    let mut file = SerializedFileWriter::new(Vec::new(), schema, Arc::default()).unwrap();
    for group_rows in rows[1..].chunks(50) {
        let mut group = file.next_row_group().unwrap();
        for index in 0..rows[0].len() {
            let (mut column, cells) = (group.next_column().unwrap().unwrap(), group_rows.iter().map(|row| row[index]));
            if is_numeric(index) {
                let numbers: Vec<f64> = cells.map(|cell| cell.parse().unwrap()).collect();
                column.typed::<DoubleType>().write_batch(&numbers, None, None).unwrap();
            } else {
                let texts: Vec<ByteArray> = cells.map(ByteArray::from).collect();
                column.typed::<ByteArrayType>().write_batch(&texts, None, None).unwrap();
            }
            column.close().unwrap();
        }
        group.close().unwrap();
    }
    file.into_inner().unwrap()
}

/// Builds a bulk BUS file. Each of `records` is a barcode, a class and a count.
pub fn encode_bus(records: impl IntoIterator<Item = (u64, u32, u32)>) -> Vec<u8> {
    let mut bytes = [&b"BUS\0"[..], &[1, 16, 1, 4].map(u32::to_le_bytes).concat(), b"text"].concat();
    for (barcode, class, count) in records {
        bytes.extend([barcode, u64::MAX].map(u64::to_le_bytes).concat());
        bytes.extend([class, count, 0, 0].map(u32::to_le_bytes).concat());
    }
    bytes
}
