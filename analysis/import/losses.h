#pragma once

#include <functional>
#include <vector>

#include "analysis/import/draft.h"
#include "analysis/outline/outline.h"
#include "models/fabric/tap.h"

namespace rdmasim::analysis {

// Runs the draft with a tap. False if it cannot, or has been asked to too often.
using DraftRunner = std::function<bool(const Draft&, fabric::Tap&)>;

// Adds drops until a run goes back where the conversations do. A fault counts retransmissions too, so which
// packet to drop next is found by running what there is so far.
void add_data_losses(const std::vector<Conversation>& conversations, Draft& draft, const DraftRunner& run);

}  // namespace rdmasim::analysis
