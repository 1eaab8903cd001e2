//! bf16 products on CUDA's tensor cores with an f32 result, which candle's own product would round to bf16.
#![expect(unsafe_code, reason = "cuBLAS takes raw pointers")]

use candle_core::cuda_backend::WrapErr;
use candle_core::cuda_backend::cudarc::cublas::result::gemm_ex;
use candle_core::cuda_backend::cudarc::cublas::sys::{
    cublasComputeType_t, cublasGemmAlgo_t, cublasOperation_t, cudaDataType_t,
};
use candle_core::cuda_backend::cudarc::driver::{CudaView, DevicePtr, DevicePtrMut};
use candle_core::{CpuStorage, CudaStorage, CustomOp3, DType, Error, Layout, Result, Shape, Tensor, bail};
use half::bf16;

/// Multiplies each row of `input` by each row of the bf16 `weight`.
///
/// A GPU's order of summation depends on the batch, and rounding the input to bf16 would magnify that until it changed
/// draws. So what the rounding loses is multiplied too.
pub(super) fn product(input: &Tensor, weight: &Tensor) -> Result<Tensor> {
    let rounded = input.to_dtype(DType::BF16)?;
    let rest = (input - rounded.to_dtype(DType::F32)?)?.to_dtype(DType::BF16)?;
    rest.apply_op3_no_bwd(&rounded, weight, &SumOfProducts)
}

struct SumOfProducts;

impl CustomOp3 for SumOfProducts {
    fn name(&self) -> &'static str {
        "bf16 product"
    }

    fn cpu_fwd(
        &self,
        _: &CpuStorage,
        _: &Layout,
        _: &CpuStorage,
        _: &Layout,
        _: &CpuStorage,
        _: &Layout,
    ) -> Result<(CpuStorage, Shape)> {
        bail!("the tensors are not on the GPU")
    }

    fn cuda_fwd(
        &self,
        first: &CudaStorage,
        first_layout: &Layout,
        second: &CudaStorage,
        second_layout: &Layout,
        weight: &CudaStorage,
        weight_layout: &Layout,
    ) -> Result<(CudaStorage, Shape)> {
        let ((rows, depth), (outputs, inputs)) = (first_layout.shape().dims2()?, weight_layout.shape().dims2()?);
        if depth != inputs || first_layout.shape() != second_layout.shape() {
            bail!("rows of {depth} values do not fit a matrix with {inputs} inputs")
        }
        let (device, stream) = (&weight.device, weight.device.cuda_stream());
        let weight = values(weight, weight_layout)?;
        let (m, n, k) = (i32::try_from(outputs)?, i32::try_from(rows)?, i32::try_from(depth)?);
        // SAFETY: the first product keeps none of the old values, so it writes every cell and reads none.
        let mut output = unsafe { device.alloc::<f32>(rows * outputs)? };
        for (input, kept) in [(values(first, first_layout)?, 0.0_f32), (values(second, second_layout)?, 1.0)] {
            let ((weight, _weight_use), (input, _input_use)) = (weight.device_ptr(&stream), input.device_ptr(&stream));
            let (output, _output_use) = output.device_ptr_mut(&stream);
            // SAFETY: in cuBLAS's column-major terms the contiguous operands are k × m and k × n, and the output is
            // m × n. They are on the handle's device, and the guards keep them until the stream has used them.
            unsafe {
                #[rustfmt::skip]
                gemm_ex(
                    *device.cublas_handle().handle(),
                    cublasOperation_t::CUBLAS_OP_T, cublasOperation_t::CUBLAS_OP_N, m, n, k,
                    std::ptr::from_ref(&1.0_f32).cast(),
                    weight as _, cudaDataType_t::CUDA_R_16BF, k,
                    input as _, cudaDataType_t::CUDA_R_16BF, k,
                    std::ptr::from_ref(&kept).cast(),
                    output as _, cudaDataType_t::CUDA_R_32F, m,
                    cublasComputeType_t::CUBLAS_COMPUTE_32F, cublasGemmAlgo_t::CUBLAS_GEMM_DEFAULT,
                ).w()?;
            }
        }
        Ok((CudaStorage::wrap_cuda_slice(output, device.clone()), (rows, outputs).into()))
    }
}

fn values<'a>(storage: &'a CudaStorage, layout: &Layout) -> Result<CudaView<'a, bf16>> {
    let (start, end) = layout.contiguous_offsets().ok_or(Error::RequiresContiguous { op: "bf16 product" })?;
    Ok(storage.as_cuda_slice()?.slice(start..end))
}
