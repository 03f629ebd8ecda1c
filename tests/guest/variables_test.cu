// __device__ and __constant__ arrays as sides of a copy.

#include "support/devices.hpp"

#include <unistd.h>

namespace {

using variables = on_gpu;

__device__ float table[3][5];
__constant__ float weights[15];
__device__ const int primes[3]{2, 3, 5};
float of_the_host[15];
float also_of_the_host[15];

__global__ void multiply(float* products) {
    const unsigned row = threadIdx.x / 5;
    products[threadIdx.x] = table[row][threadIdx.x % 5] * weights[threadIdx.x];
    table[row][threadIdx.x % 5] = static_cast<float>(primes[row]);
}

TEST_F(variables, copies_reach_what_kernels_see) {
    const std::vector<float> values = numbered<float>({15});
    ts::buffer<float> products{dev, {15}};
    ts::copy(values, table);
    ts::fill(weights, 1);
    multiply<<<1, 15>>>(products.data());
    EXPECT_EQ(downloaded<float>(products), values);

    std::vector<float> back(15);
    ts::copy(table, back);
    EXPECT_EQ(back.back(), 5);
    const ts::stream in{dev};
    ts::copy_async(ts::converted(products, {.offset = 1}), ts::view{weights, {15}}.flipped(ts::axis::x), in);
    ASSERT_EQ(cudaMemcpyFromSymbol(back.data(), weights, sizeof weights), cudaSuccess);
    EXPECT_EQ(back.back(), values.front() + 1);
    EXPECT_REFUSED("past the end of its allocation of 60", ts::fill(ts::view{weights, {16}}, 0));
}

// The fixture would start CUDA.
TEST(variables_at_start, a_copy_reaches_one_as_the_first_call_of_a_program) {
    if (::access("/dev/nvidiactl", F_OK) != 0) {
        GTEST_SKIP() << "needs a GPU";
    }
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    const auto first_call = [] {
        ts::fill(weights, 4);
        float back[15]{};
        cudaMemcpyFromSymbol(back, weights, sizeof back);
        std::exit(back[14] == 4 ? 0 : 1);
    };
    EXPECT_EXIT(first_call(), testing::ExitedWithCode(0), "");
}

TEST_F(variables, the_hosts_own_stay_on_the_host_and_leave_the_last_error_alone) {
    ts::fill(of_the_host, 2);
    EXPECT_EQ(cudaGetLastError(), cudaSuccess);
    EXPECT_THAT(of_the_host, testing::Each(2));
    ASSERT_EQ(cudaSetDevice(-1), cudaErrorInvalidDevice);
    ts::fill(also_of_the_host, 3);
    EXPECT_EQ(cudaGetLastError(), cudaErrorInvalidDevice);
    EXPECT_THAT(also_of_the_host, testing::Each(3));
}

} // namespace
