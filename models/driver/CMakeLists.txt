rdmasim_library(driver HOT
  SOURCES adapter.cc cm_alternate_path.cc cm_channel.cc cm_datagram.cc cm_handshake.cc cm_service.cc
          cm_kernel_calls.cc cm_subnet.cc
          command_queue.cc completion_ring.cc mlx4_provider.cc mlx4_qp.cc mlx4_queues.cc qp_modify.cc
          qp_translation.cc stack.cc
  USES rdmasim::sa rdmasim::hca)
