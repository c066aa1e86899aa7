#pragma once

namespace rdmasim::cli {

// Packets in flight are spread over more small pages than the TLB holds. This is advice, and may do nothing.
void prefer_huge_pages();

}  // namespace rdmasim::cli
