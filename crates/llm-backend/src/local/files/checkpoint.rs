//! Reads tensors from safetensors files, mapping one at a time so that loading never holds the model twice.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};

use candle_core::{DType, Device, Tensor};
use half::bf16;
use memmap2::{Mmap, MmapOptions};
use safetensors::SafeTensors;
use safetensors::tensor::TensorInfo;

use crate::local::error::{LocalError, Result};

/// The tensors of a model that have not been taken yet.
pub(in crate::local) struct Checkpoint(BTreeMap<String, Entry>);

struct Entry {
    path: PathBuf,
    data_start: usize,
    info: TensorInfo,
}

/// One tensor as its file holds it.
pub(in crate::local) struct Stored {
    bytes: Mmap,
    pub dtype: DType,
    pub shape: Vec<usize>,
}

impl Checkpoint {
    pub fn open(paths: &[PathBuf]) -> Result<Self> {
        let mut entries = BTreeMap::new();
        for path in paths {
            let (header, metadata) = SafeTensors::read_metadata(&map(path, &MmapOptions::new())?)
                .map_err(|error| LocalError::unreadable(path, format!("it is damaged or incomplete ({error})")))?;
            for (name, info) in metadata.tensors() {
                let data_start = size_of::<u64>() + header;
                entries.insert(name, Entry { path: path.clone(), data_start, info: info.clone() });
            }
        }
        Ok(Self(entries))
    }

    pub fn take(&mut self, name: &str, shape: &[usize]) -> Result<Stored> {
        let absent = || LocalError::Inconsistent(format!("the weights lack {name}"));
        let Entry { path, data_start, info } = self.0.remove(name).ok_or_else(absent)?;
        if info.shape != shape {
            let reason = format!("{name} has shape {:?}, but config.json implies {shape:?}", info.shape);
            return Err(LocalError::Inconsistent(reason));
        }
        let Ok(dtype @ (DType::BF16 | DType::F16 | DType::F32)) = DType::try_from(info.dtype) else {
            return Err(LocalError::NotImplemented(format!("weights of type {} ({name})", info.dtype)));
        };
        let (start, end) = info.data_offsets;
        let bytes = map(&path, MmapOptions::new().offset((data_start + start) as u64).len(end - start).populate())?;
        Ok(Stored { bytes, dtype, shape: info.shape })
    }

    /// Refuses a checkpoint with weights left over, since its model must compute something that ours does not.
    pub fn finish(self) -> Result<()> {
        let is_derived = |name: &str| name == "lm_head.weight" || name.ends_with("rotary_emb.inv_freq");
        match self.0.keys().find(|name| !is_derived(name)) {
            Some(name) => Err(LocalError::NotImplemented(format!("the weight {name}"))),
            None => Ok(()),
        }
    }
}

impl Stored {
    pub fn tensor(&self, device: &Device) -> Result<Tensor> {
        Ok(Tensor::from_raw_buffer(&self.bytes, self.dtype, &self.shape, device)?)
    }

    pub fn values(&self) -> Result<Vec<f32>> {
        Ok(self.tensor(&Device::Cpu)?.to_dtype(DType::F32)?.flatten_all()?.to_vec1()?)
    }

    /// The values as bf16 or f32 bytes, with no copy if they are stored so.
    pub fn bytes_as(&self, dtype: DType) -> Result<Cow<'_, [u8]>> {
        Ok(match dtype {
            _ if dtype == self.dtype => Cow::Borrowed(&self.bytes),
            DType::BF16 => self.values()?.into_iter().flat_map(|value| bf16::from_f32(value).to_le_bytes()).collect(),
            _ => self.values()?.into_iter().flat_map(f32::to_le_bytes).collect(),
        })
    }
}

#[expect(unsafe_code, reason = "reading gigabytes of weights through a buffer would copy them once more")]
fn map(path: &Path, options: &MmapOptions) -> Result<Mmap> {
    // SAFETY: the mapping is read-only and lasts only while one tensor is copied. As with any mapped file, another
    // program must not rewrite the checkpoint in that time; the Hugging Face cache never does.
    File::open(path).and_then(|file| unsafe { options.map(&file) }).map_err(|error| LocalError::unreadable(path, error))
}
