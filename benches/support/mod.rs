//! The benchmark prompts, and candle-transformers' stock Llama as a baseline and an oracle.

use candle_core::{DType, Device, Tensor};
use candle_nn::VarBuilder;
use candle_transformers::models::llama::{Cache, Config, Llama, LlamaConfig};
use llm_backend::ChoiceQuery;
use llm_backend::local::{LocalModel, LocalOptions, Precision};

/// Three personas, three claims, three sources and 0 to 10 believing peers.
pub fn grid() -> Vec<ChoiceQuery> {
    include_str!("../data/grid.jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// A SmolLM2 of a size such as `135M`, loaded.
pub fn smollm(size: &str, precision: Precision) -> LocalModel {
    let options = LocalOptions { precision, ..LocalOptions::default() };
    let model = LocalModel::open(&format!("HuggingFaceTB/SmolLM2-{size}-Instruct"), options).unwrap();
    model.load().unwrap();
    model
}

/// The same weights in the stock f32 model, which is faster on a processor than the stock bf16 one.
pub struct Stock {
    llama: Llama,
    empty: Cache,
}

impl Stock {
    pub fn like(model: &LocalModel) -> Self {
        let read = |file: &str| std::fs::read(model.folder().join(file)).unwrap();
        let config: Config = serde_json::from_slice::<LlamaConfig>(&read("config.json")).unwrap().into_config(false);
        let weights =
            VarBuilder::from_buffered_safetensors(read("model.safetensors"), DType::F32, &Device::Cpu).unwrap();
        let empty = Cache::new(true, DType::F32, &config, &Device::Cpu).unwrap();
        Self { llama: Llama::load(weights, &config).unwrap(), empty }
    }

    /// The next token's log-probabilities after `shared` and each of `endings`, computing `shared` once.
    pub fn logprobs(&self, shared: &[u32], endings: &[&[u32]]) -> Vec<Vec<f32>> {
        let forward = |tokens: &[u32], position: usize, cache: &mut Cache| {
            let tokens = Tensor::from_slice(tokens, (1, tokens.len()), &Device::Cpu).unwrap();
            self.llama.forward(&tokens, position, cache).unwrap().squeeze(0).unwrap()
        };
        let mut cache = self.empty.clone();
        if !shared.is_empty() {
            forward(shared, 0, &mut cache);
        }
        let finish = |ending: &&[u32]| {
            let logits = forward(ending, shared.len(), &mut cache.clone());
            candle_nn::ops::log_softmax(&logits, 0).unwrap().to_vec1().unwrap()
        };
        endings.iter().map(finish).collect()
    }
}
