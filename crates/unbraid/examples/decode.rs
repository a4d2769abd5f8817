//! Decodes any supported file, or `-` for standard input, to WAV or FLAC: `decode INPUT OUTPUT`.

use std::process::ExitCode;

use unbraid::audio::{Encoding, Reader, Source, Writer};

fn decode(input: &str, output: &str) -> unbraid::Result<()> {
    let mut reader = if input == "-" { Reader::stdin()? } else { Reader::open(input)? };
    let mut writer = Writer::create(output, reader.rate_hz(), reader.channels(), Encoding::Float32)?;
    while let Some(block) = reader.read()? {
        writer.write(block)?;
    }
    for warning in reader.warnings() {
        eprintln!("warning: {warning}");
    }
    writer.finish()
}

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [input, output] = &arguments[..] else {
        eprintln!("usage: decode INPUT OUTPUT");
        return ExitCode::FAILURE;
    };
    match decode(input, output) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
