# A build as old projects have them. The tests set NVCC to texspan-nvcc, and SOURCES to this folder.
NVCC ?= nvcc
VPATH = $(SOURCES)
GENCODE = -gencode arch=compute_20,code=sm_20 -gencode=arch=compute_35,code=\"sm_35,compute_35\"

all: narrow_volume doubled_cube rows_of_unsigned separate job by_name by_name_on_host

narrow_volume: narrow_volume.cu
	$(NVCC) -arch=sm_13 -o $@ $<

doubled_cube: doubled_cube.cu
	$(NVCC) $(GENCODE) -std=c++14 -o $@ $<

# The host compiler builds a part of this one, and links it.
rows_of_unsigned: rows_of_unsigned.o bind_rows.o
	$(CC) -o $@ $^ $(shell $(NVCC) --texspan-libs) -L$(CUDA_PATH)/lib64 -L$(CUDA_PATH)/lib -lcudart_static -lpthread -lrt

rows_of_unsigned.o: rows_of_unsigned.cu
	$(NVCC) -arch compute_30 -c -o $@ $<

bind_rows.o: bind_rows.c
	$(CC) -std=gnu89 $(shell $(NVCC) --texspan-cflags) -I$(CUDA_PATH)/include -c -o $@ $<

separate: separate_main.cu separate_lookup.cu
	$(NVCC) -arch=sm_35 -rdc=true --default-stream per-thread -o $@ $^

job: job.cu job_main.o
	$(NVCC) -o $@ $^

job_main.o: job_main.cpp
	$(CXX) -I$(CUDA_PATH)/include -c -o $@ $<

by_name: by_name.o
	$(NVCC) -o $@ $^

by_name_on_host: by_name.o host_symbols.o
	$(NVCC) -Xlinker --allow-multiple-definition -o $@ $^

by_name.o: by_name.cu
	$(NVCC) -c -o $@ $<
