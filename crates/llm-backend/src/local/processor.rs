//! Chooses the device and arithmetic that a model runs with.

use candle_core::Device;

use super::Precision;
#[cfg(target_arch = "x86_64")]
use super::cpu::Bf16Kernel;
use super::cpu::{Cpu, F32Kernel};
use super::decoder::{Decoder, Network};
use super::error::Result;
use super::files::{Checkpoint, Config};
use super::gpu::Gpu;
use super::schedule::Limits;

pub(super) enum Processor {
    #[cfg(target_arch = "x86_64")]
    Bf16(Bf16Kernel),
    F32,
    Gpu(Device),
}

impl Processor {
    /// The GPU that this build was made for, or else the fastest kernel that `precision` allows.
    pub fn detect(precision: Precision) -> Result<Self> {
        if cfg!(feature = "cuda") {
            return Ok(Self::Gpu(Device::new_cuda(0)?));
        }
        if cfg!(feature = "metal") {
            return Ok(Self::Gpu(Device::new_metal(0)?));
        }
        Ok(match precision {
            #[cfg(target_arch = "x86_64")]
            Precision::Auto => Bf16Kernel::detect().map_or(Self::F32, Self::Bf16),
            _ => Self::F32,
        })
    }

    pub fn name(&self) -> &'static str {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Bf16(_) => "cpu bf16",
            Self::F32 => "cpu f32",
            Self::Gpu(device) if device.is_metal() => "metal f32",
            Self::Gpu(_) => "cuda f32",
        }
    }

    pub fn limits(&self, config: &Config, cache_bytes: Option<usize>) -> Limits {
        let (block_rows, default_bytes) = if let Self::Gpu(_) = self { (1024, 4_u64 << 30) } else { (504, 768 << 20) };
        let token_bytes = config.windows.len() * config.cached_width() * size_of::<f32>();
        Limits { block_rows, cached_tokens: cache_bytes.unwrap_or(default_bytes as usize) / token_bytes }
    }

    pub fn load(&self, config: &Config, checkpoint: Checkpoint) -> Result<Box<dyn Network>> {
        Ok(match self {
            #[cfg(target_arch = "x86_64")]
            Self::Bf16(kernel) => Box::new(Decoder::load(Cpu::new(*kernel, config), config, checkpoint)?),
            Self::F32 => Box::new(Decoder::load(Cpu::new(F32Kernel, config), config, checkpoint)?),
            Self::Gpu(device) => Box::new(Decoder::load(Gpu::new(device.clone(), config)?, config, checkpoint)?),
        })
    }
}
