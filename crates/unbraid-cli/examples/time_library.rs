//! Prints the seconds that the library takes to track a recording that is already in memory, once
//! per repeat. `bench/interfaces.py` compares Python with it.
//!
//! Usage: `time_library FILE REPEATS`

use std::hint::black_box;
use std::time::Instant;

use unbraid::audio::Audio;
use unbraid::{Config, Tracker};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, path, repeats] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: time_library FILE REPEATS".into());
    };
    let (audio, tracker) = (Audio::read(path)?.mono(), Tracker::new(Config::default())?);
    for _ in 0..repeats.parse()? {
        let started = Instant::now();
        black_box(tracker.track(&audio.samples, audio.rate_hz)?);
        println!("{}", started.elapsed().as_secs_f64());
    }
    Ok(())
}
