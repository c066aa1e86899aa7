"""Throwaway Linux guests with software RDMA devices, under QEMU's software emulation."""
