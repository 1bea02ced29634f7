savedcmd_net/toy.o := gcc -Wp,-MMD,net/.toy.o.d -nostdinc -I./arch/x86/include/generated -include ../source/include/linux/kconfig.h -D__KERNEL__ -O2 -m64 -fconserve-stack -mindirect-branch=thunk-extern -fplugin=./scripts/gcc-plugins/stackleak_plugin.so --param asan-stack=1 -DMODULE -DKBUILD_MODNAME='"toy"' -c -o net/toy.o ../source/net/toy.c   ; ./tools/objtool/objtool --orc net/toy.o

source_net/toy.o := ../source/net/toy.c

deps_net/toy.o := \
  ../source/include/linux/kconfig.h \

net/toy.o: $(deps_net/toy.o)
