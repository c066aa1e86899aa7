#include "models/verbs/rdma_cm.h"

#include "models/verbs/ib_cm.h"

namespace rdmasim::verbs {

Result<CmId> RdmaCm::listen(const ListenParam& param) {
  const CmId id = create_id(param.type);
  Outcome outcome = param.services ? ib_cm()->listen_for_services(id, *param.services, param.backlog)
                                   : bind(id, {param.first_port, param.last_port});
  if (outcome.ok() && !param.services) outcome = start_listening(id, param.backlog);
  if (outcome.ok()) return id;
  destroy(id);
  return outcome;
}

CmId RdmaCm::resolve(const ResolveParam& param) {
  const CmId id = create_id(param.type);
  resolve_address(id, param);
  return id;
}

}  // namespace rdmasim::verbs
