//! Forward passes of SmolLM2-360M on one prompt, a sweep of 11 and a grid of 99, beside stock candle.

mod support;

use std::time::Duration;

use criterion::{Criterion, SamplingMode, Throughput};
use llm_backend::LogitModel;
use llm_backend::local::Precision;

const SWEEP: usize = 11;

fn main() {
    let quick = Criterion::default().sample_size(10).warm_up_time(Duration::from_millis(1));
    let mut criterion = quick.configure_from_args();
    let models = [("doxa", Precision::Auto), ("doxa f32", Precision::F32)];
    let models = models.map(|(name, precision)| (name, support::smollm("360M", precision)));
    let stock = support::Stock::like(&models[0].1);
    let grid = support::grid();
    for (workload, prompts) in [("one prompt", 1), ("sweep", SWEEP), ("grid", 9 * SWEEP)] {
        let queries = &grid[..prompts];
        let mut group = criterion.benchmark_group(workload);
        group.sampling_mode(SamplingMode::Flat).throughput(Throughput::Elements(prompts as u64));
        for (name, model) in &models {
            group.bench_function(*name, |bench| bench.iter(|| pollster::block_on(model.score(queries)).unwrap()));
        }
        let tokens: Vec<_> = queries.iter().map(|query| models[0].1.prompt_tokens(&query.messages).unwrap()).collect();
        group.bench_function("stock candle", |bench| {
            bench.iter(|| tokens.chunks(SWEEP).map(|sweep| sharing_a_prefix(&stock, sweep)).collect::<Vec<_>>());
        });
        group.finish();
    }
    criterion.final_summary();
}

/// The stock model at its best: a sweep's common prefix is computed once.
fn sharing_a_prefix(stock: &support::Stock, sweep: &[Vec<u32>]) -> Vec<Vec<f32>> {
    let is_common = |&at: &usize| sweep.len() > 1 && sweep.iter().all(|prompt| prompt.get(at) == Some(&sweep[0][at]));
    let shared = (0..sweep[0].len() - 1).take_while(is_common).count();
    stock.logprobs(&sweep[0][..shared], &sweep.iter().map(|prompt| &prompt[shared..]).collect::<Vec<_>>())
}
