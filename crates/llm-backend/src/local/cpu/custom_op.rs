//! Lets closures over slices act as candle custom ops on contiguous tensors.

use candle_core::{CpuStorage, CustomOp1, InplaceOp1, Layout, Shape, Storage, Tensor, WithDType};

use crate::local::error::{LocalError, Result};

/// Makes a tensor with `width` columns from another's values.
pub(super) fn map_values<I: WithDType, O: WithDType>(
    input: &Tensor,
    width: usize,
    work: impl Fn(&[I]) -> Vec<O>,
) -> Result<Tensor> {
    Ok(input.apply_op1_no_bwd(&Closure(|storage: &CpuStorage, layout: &Layout| {
        let values = work(&storage.as_slice()?[span(layout)?]);
        let shape = Shape::from((values.len() / width, width));
        Ok((O::to_cpu_storage_owned(values), shape))
    }))?)
}

/// Changes an f32 tensor in place.
pub(super) fn update_values(tensor: &Tensor, work: impl Fn(&mut [f32])) -> Result<()> {
    Ok(tensor.inplace_op1(&Closure(work))?)
}

/// Reads a tensor's values without copying them.
pub(in crate::local) fn with_values<I: WithDType, T>(tensor: &Tensor, read: impl FnOnce(&[I]) -> T) -> Result<T> {
    let (storage, layout) = tensor.storage_and_layout();
    match &*storage {
        Storage::Cpu(storage) => Ok(read(&storage.as_slice()?[span(layout)?])),
        _ => Err(LocalError::Compute("a tensor is not in main memory".into())),
    }
}

struct Closure<F>(F);

impl<F: Fn(&CpuStorage, &Layout) -> candle_core::Result<(CpuStorage, Shape)>> CustomOp1 for Closure<F> {
    fn name(&self) -> &'static str {
        "decoder step"
    }

    fn cpu_fwd(&self, storage: &CpuStorage, layout: &Layout) -> candle_core::Result<(CpuStorage, Shape)> {
        self.0(storage, layout)
    }
}

impl<F: Fn(&mut [f32])> InplaceOp1 for Closure<F> {
    fn name(&self) -> &'static str {
        "decoder step in place"
    }

    fn cpu_fwd(&self, storage: &mut CpuStorage, layout: &Layout) -> candle_core::Result<()> {
        let CpuStorage::F32(values) = storage else { candle_core::bail!("the residual stream is not f32") };
        self.0(&mut values[span(layout)?]);
        Ok(())
    }
}

fn span(layout: &Layout) -> candle_core::Result<std::ops::Range<usize>> {
    let (start, end) =
        layout.contiguous_offsets().ok_or(candle_core::Error::RequiresContiguous { op: "decoder step" })?;
    Ok(start..end)
}
