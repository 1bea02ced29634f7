VERSION = 6
PATCHLEVEL = 12
SUBLEVEL = 0
EXTRAVERSION = -toy

srctree := $(CURDIR)
pound := \#
dot-target = $(dir $@).$(notdir $@)

-include $(O)/.config
objects-y := init/main.o
objects-$(CONFIG_TOY_NET) += net/toy.o
flags-m := -DMODULE

cmd_cc_o_c = cc -Wp,-MMD,$(dot-target).d -nostdinc -I./arch/x86/include/generated -I./include \
  -include $(srctree)/include/linux/kconfig.h -D__KERNEL__ $(flags-$(if $(filter net/%,$*),$(CONFIG_TOY_NET))) \
  -DKBUILD_MODNAME='"$(notdir $*)"' -c -o $*.o $<
rule_cc_o_c = cd $(O) && $(cmd_cc_o_c)

.PHONY: . defconfig olddefconfig directories
.: $(addprefix $(O)/,$(objects-y) $(objects-m))

defconfig:
	cp arch/x86/defconfig $(O)/.config
olddefconfig:
	@:
directories:
	mkdir -p $(O)/init $(O)/net $(O)/include/generated

$(O)/include/generated/limits.h: arch/x86/limits.tbl | directories
	sed 's/^/$(pound)define /' $< > $@

$(O)/%.o: $(srctree)/%.c $(O)/include/generated/limits.h
	$(rule_cc_o_c)
