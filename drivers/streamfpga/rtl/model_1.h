/* Models of version 1, whose beats have one word. */
#pragma once

#include "streamfpga/rtl/model.h"

/* As `model->tick`, for a model whose version is 1. */
void rtl_model_1_tick(const rtl_model *model, void *design, rtl_pins *pins);
